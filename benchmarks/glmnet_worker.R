# Times glmnet on request. The protocol is described in peers.py.
suppressMessages(library(glmnet))
arguments <- commandArgs(TRUE)
read <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
y <- read("y")
X <- matrix(read("X"), length(y))
lambdas <- read("lambdas")
family <- arguments[2]
glmnet.control(fdev = 0, devmax = 1)

requests <- file("stdin", "r")
while (length(request <- scan(requests, "", nlines = 1, quiet = TRUE))) {
  thresh <- if (request[2] == "None") 1e-7 else as.numeric(request[2])
  solve <- if (request[1] == "cv") cv.glmnet else glmnet
  start <- Sys.time()
  fit <- solve(X, y, family = family, lambda = lambdas, standardize = FALSE, thresh = thresh, maxit = 1e7)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  if (request[1] == "solve") {
    tables <- if (family == "multinomial") coef(fit) else list(coef(fit))
    writeBin(unlist(lapply(tables, function(table) as.vector(as.matrix(table)))), file.path(arguments[1], "coef"))
  }
  cat(seconds, "\n")
  flush(stdout())
}
