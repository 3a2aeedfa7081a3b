# Run an R Markdown vignette in an empty folder, and write it as Markdown.
# Usage: Rscript vignettes/knit.R VIGNETTE.Rmd FOLDER
arguments <- commandArgs(trailingOnly = TRUE)
name <- tools::file_path_sans_ext(basename(arguments[1]))
input <- normalizePath(arguments[1])
setwd(arguments[2])

work <- tempfile()
dir.create(work)
knitr::opts_knit$set(root.dir = work, base.dir = getwd())
knitr::opts_chunk$set(
  error = FALSE, fig.path = paste0("figures/", name, "-"), dpi = 96,
  engine.opts = list(bash = "-e")
)
text <- knitr::knit(text = readLines(input), quiet = TRUE, envir = new.env())
title <- rmarkdown::yaml_front_matter(input)$title
writeLines(
  sub("(?s)^---.*?\n---", paste("#", title), text, perl = TRUE),
  paste0(name, ".md")
)
