"""The controls and views of the page on images."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages._ui.layout import show_error, show_figure, show_warnings
from pages._ui.runtime.cache import get_or_compute
from pages._ui.runtime.upload_budget import Reservation
from pages._ui.widgets import bind_to_url, choose, show_seed_input
from sparse_core.arrays import Matrix
from sparse_core.data.photographs import PHOTOGRAPHS, load_photograph
from sparse_core.errors import InputError
from sparse_core.figures.images import build_compressibility_figure, build_picture_figure
from sparse_core.model.operators import Sampling, Shape, radial_lines, random_pixels, variable_density
from sparse_core.sensing.images import recover_image
from sparse_core.sensing.pictures import encode_png, read_picture, shepp_logan
from sparse_core.text import format_code_span

_PICTURES = {
    "phantom": "Shepp-Logan phantom",
    **{name: name.capitalize() for name in PHOTOGRAPHS},
    "upload": "Your own picture",
}
_SAMPLINGS = {
    "radial": "Fourier: radial lines",
    "density": "Fourier: variable density",
    "pixels": "Random pixels",
}
_PRIORS = {"tv": "Total variation", "wavelet": "L1 of wavelets", "dct": "L1 of cosines (DCT)"}


@dataclass
class _PictureUpload:
    """The latest file that could be read. It is kept apart from the widget, which a change of page resets."""

    name: str = ""
    digest: str = ""
    picture: Matrix | None = None
    notices: tuple[str, ...] = ()
    error: InputError | None = None
    reservation: Reservation = field(default_factory=Reservation)

    def receive_file(self) -> None:
        if (file := st.session_state["im_file"]) is None:
            self.error, self.reservation.file_size = None, 0
        elif isinstance(file, UploadedFile):
            try:
                content = self.reservation.accept_file(file)
                picture, notices = read_picture(content)
                if picture.max() - picture.min() < 1e-6:
                    raise InputError("The picture is one uniform grey, so there is nothing to recover.")
                self.picture, self.notices = picture, notices
                self.name, self.digest, self.error = file.name, hashlib.sha256(content).hexdigest(), None
            except InputError as error:
                self.error = InputError(str(error))  # Without the traceback, whose frames hold the file.


def _show_uploader() -> tuple[Hashable, Matrix] | None:
    upload: _PictureUpload = st.session_state.setdefault("_picture", _PictureUpload())
    file = st.file_uploader("Picture file", key="im_file", max_upload_size=50, on_change=upload.receive_file)
    if upload.error:
        show_error(upload.error)
    if upload.picture is None:
        st.caption("Showing the phantom until a picture is read.")
        return None
    if upload.error or file is None:
        st.caption(f"Showing {format_code_span(upload.name)}, the last picture that was read.")
    if not upload.error:
        for notice in upload.notices:
            st.info(notice)
    return upload.digest, upload.picture


def choose_picture() -> tuple[Hashable, Matrix]:
    """A key for the picture, and the picture."""
    name = choose(
        "Picture", _PICTURES, "im_picture", "The phantom is the standard test picture of a head scan."
    )
    if name in PHOTOGRAPHS:
        return name, load_photograph(name)
    return (name == "upload" and _show_uploader()) or ("phantom", shepp_logan())


def choose_sampling(shape: Shape) -> tuple[Hashable, Sampling]:
    kind = choose("Measurements", _SAMPLINGS, "im_sampling", "An MRI scanner measures Fourier coefficients.")
    if kind == "radial":
        lines = st.slider(
            "Lines",
            2,
            120,
            22,
            **bind_to_url("im_lines", "Spokes through the centre of the frequency plane."),
        )
        return lines, radial_lines(shape, lines)
    percent = st.slider("Share measured", 2, 90, 20, format="%d%%", **bind_to_url("im_share"))
    seed = show_seed_input("im_seed")
    draw = random_pixels if kind == "pixels" else variable_density
    return (kind, percent, seed), draw(shape, percent / 100, seed)


def choose_prior() -> str:
    meaning = "What should be sparse: the picture's edges, or its coefficients in a basis."
    return choose("Recover by", _PRIORS, "im_prior", meaning)


def show_recovery_tab(key: tuple[Hashable, ...], picture: Matrix, sampling: Sampling, prior: str) -> None:
    result = get_or_compute(
        "image",
        key,
        lambda progress: recover_image(picture, sampling, prior, progress=progress),
        "Recovering the picture…",
        shared=key[0] in _PICTURES,  # An upload's key is its digest.
    )
    st.markdown(
        f"From **{result.mask.mean():.1%}** of the {sampling.measures}, the sparse recovery reaches "
        f"**{result.psnr:.1f} dB**; setting the rest to zero gives {result.naive_psnr:.1f} dB.",
        help="Peak signal-to-noise ratio (PSNR). Each 6 dB halves the error; at 40 dB it barely shows.",
    )
    show_warnings(result.notices)
    given, naive, sparse = st.columns([1, 2.15, 2.15])
    with given:
        show_figure(build_picture_figure(result.original, "Original", 210), "im_original")
        show_figure(build_picture_figure(result.mask, "Mask: white is seen", 210), "im_mask")
    with naive:
        show_figure(build_picture_figure(result.naive, f"Naive: {result.naive_psnr:.1f} dB", 436), "im_naive")
    with sparse:
        show_figure(build_picture_figure(result.recovered, f"Sparse: {result.psnr:.1f} dB", 436), "im_sparse")
        st.download_button(
            "Download the recovered picture",
            lambda: encode_png(result.recovered),
            "recovered.png",
            "image/png",
            on_click="ignore",
            icon=":material/download:",
            type="tertiary",
        )


def show_reason_tab(picture: Matrix) -> None:
    st.markdown(
        "The sooner a curve falls, the fewer values describe the picture in those terms.",
        help="Energy is the sum of squares. The DCT is the discrete cosine transform, which JPEG uses.",
    )
    show_figure(build_compressibility_figure(picture), "im_energy")
