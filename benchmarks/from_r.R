# The R side of from_r.py. Prints the call's seconds, the bytes that it adds at
# its peak, and the predictions.
suppressPackageStartupMessages(library(wendaBio))
threads <- as.integer(commandArgs(trailingOnly = TRUE))

memory <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  1024 * as.numeric(gsub("\\D", "", line))
}

source <- readMethylation("source.h5ad")
target <- readMethylation("target.h5ad")
small <- simulateCohorts(100, 60, 200)
invisible(wenda(small$source, small$target, threads = threads))
invisible(gc())
cat("5", file = "/proc/self/clear_refs") # resets this process's peak
before <- memory("VmRSS")
seconds <- system.time(result <- wenda(source, target, threads = threads))
measured <- c(seconds[["elapsed"]], memory("VmHWM") - before, result$predicted)
writeLines(sprintf("%.17g", measured))
