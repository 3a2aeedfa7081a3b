cohorts <- simulateCohorts(
    80, 30, 120,
    targetTissues = c(lung = 0, brain = 0.2), seed = 1
)
labelled <- cohorts$source
target <- cohorts$target
result <- wenda(labelled, target)
