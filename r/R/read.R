#' Read methylation and its sample sheet
#'
#' Reads what the `wenda-bio` command reads: separated text, an RnBeads or
#' GenomeStudio export, a GEO series matrix, rds, RData, h5ad, Zarr, Parquet or
#' xlsx.
#'
#' @param path The matrix's file; or several, to join on their shared probes.
#' @param samples The sample sheet's file, or one for each matrix.
#' @param ... `orientation`, `"features_by_samples"` or `"samples_by_features"`,
#'   where no ids tell; `assay`, the assay or R object to read; and
#'   `detectionP`, a file of detection p-values.
#'
#' @return A \linkS4class{SummarizedExperiment} on the file's scale. Its assay
#'   is named `Beta` or `M` if it holds such values, and otherwise `X`.
#'
#' @examples
#' file <- tempfile(fileext = ".csv")
#' write.csv(assay(simulateCohorts(10, 10, 50)$source), file)
#' readMethylation(file)
#' @export
readMethylation <- function(path, samples = NULL, ...) {
    .python(
        "read",
        path = .path(path, several = TRUE),
        samples = if (!is.null(samples)) .path(samples, several = TRUE), ...
    )
}

#' Read tissue similarities, tissue maps and manifests
#'
#' @param path For `readSimilarity()`, a square, triangular or long table, such
#'   as GTEx's. For `readTissueMap()`, a table of your tissue names and their
#'   matches. For `readManifest()`, Illumina's manifest, or any table of probe
#'   ids and chromosomes.
#'
#' @return For the arguments of [wenda()]: `similarity`, a symmetric matrix;
#'   `tissueMap`, a named list; and `manifest`, a named character vector.
#'
#' @examples
#' file <- tempfile(fileext = ".csv")
#' writeLines(c("tissue1,tissue2,similarity", "blood,liver,0.7"), file)
#' readSimilarity(file)
#'
#' writeLines(c("tissue,gtex", "saliva,Whole Blood; Lung"), file)
#' readTissueMap(file)
#'
#' writeLines(c("probe,chr", "cg00000029,16", "cg00011200,X"), file)
#' readManifest(file)
#' @export
readSimilarity <- function(path) {
    as.matrix(.python("read_similarity", path = .path(path)))
}

#' @rdname readSimilarity
#' @export
readTissueMap <- function(path) {
    lapply(.python("read_tissue_map", path = .path(path)), as.character)
}

#' @rdname readSimilarity
#' @export
readManifest <- function(path) {
    .python("read_manifest", path = .path(path))
}
