// Loading a link would start a new visit and lose its upload. As a step in the browser's history it keeps the
// visit, and Streamlit sets every control from the address.
window.followCourseLink ??= (event) => {
  const link = event.target.closest("a.course-link");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState({}, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
};
document.addEventListener("click", window.followCourseLink);
