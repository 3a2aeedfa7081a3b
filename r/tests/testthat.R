library(testthat)
library(wendaBio)

test_check("wendaBio")
