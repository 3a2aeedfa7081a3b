# Fits and times bigstatsr on the files that peer.py wrote into a folder.
library(bigstatsr)
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
samples <- read.csv("samples.csv")
x <- FBM.code256(
    nrow(samples), file.size("dosages.bk") / nrow(samples),
    code = c(0:2, rep(NA, 253)), backingfile = "dosages", create_bk = FALSE
)
train <- which(!is.na(samples$y))
y <- samples$y[train]
method <- if (all(y %in% 0:1)) big_spLogReg else big_spLinReg
time <- system.time(model <- method(
    x, y, train,
    ind.sets = samples$fold[train] + 1, alphas = as.numeric(arguments[2]),
    warn = FALSE
))
writeLines(format(c(sum(time[1:2]), predict(model, x)), digits = 15), "out.txt")
