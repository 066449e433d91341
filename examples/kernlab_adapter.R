# R's kernlab: refsvm conform -- Rscript examples/kernlab_adapter.R
# On Debian it needs the packages r-cran-kernlab and r-cran-jsonlite.
suppressPackageStartupMessages(library(kernlab))

# I() keeps a vector of length 1 a list, and 17 digits keep every number as it is.
say <- function(message) {
  cat(jsonlite::toJSON(message, auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
  flush(stdout())
}

say(list(protocol = 1, kernels = c("linear", "poly", "rbf"), tasks = I("classification"),
         loss = "hinge", intercept = "free"))
input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1))) {
  request <- jsonlite::fromJSON(line)
  k <- request$kernel
  # kernlab's sigma is what others call gamma.
  kernel <- switch(k$type, linear = vanilladot(), rbf = rbfdot(sigma = k$gamma),
                   poly = polydot(degree = k$degree, scale = k$gamma, offset = k$coef0))
  model <- ksvm(request$X, factor(request$y, levels = c(-1, 1)), type = "C-svc", C = request$C,
                kernel = kernel, scaled = FALSE, fit = FALSE)
  coef <- numeric(length(request$y))
  coef[alphaindex(model)[[1]]] <- coef(model)[[1]]
  decision <- as.vector(predict(model, request$probe, type = "decision"))
  say(list(id = request$id, status = "converged", coef = I(coef), b = -b(model),
           decision = I(decision)))
}
