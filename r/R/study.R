# Bring whatever the user has into one form, and cut it down for Python.

.asStudy <- function(x, samples, role) {
    if (is(x, "RnBSet")) {
        x <- .fromRnBSet(x)
    } else if (!is(x, "SummarizedExperiment")) {
        x <- .fromMatrix(x, role)
    }
    if (is.null(rownames(x))) {
        .abort(
            "The ", role, " has no probe ids. Set its rownames to them; ",
            "from RnBeads, use meth(x, row.names = TRUE)."
        )
    }
    if (is.null(colnames(x)) || anyNA(c(rownames(x), colnames(x)))) {
        .abort("The ", role, " lacks ids. Give every row and column a name.")
    }
    if (!is.null(samples)) {
        sheet <- .matchSheet(samples, colnames(x), role)
        own <- setdiff(names(colData(x)), names(sheet))
        colData(x) <- cbind(colData(x)[own], sheet)
    }
    .withChromosomes(x)
}

.fromMatrix <- function(x, role) {
    if (length(dim(x)) != 2L || is(x, "eSet")) {
        .abort(
            "The ", role, " is a ", class(x)[1L], ". Give a matrix, ",
            "SummarizedExperiment or RnBSet; readMethylation() reads files."
        )
    }
    if (is.data.frame(x)) {
        x <- as.matrix(x)
    }
    if (is.matrix(x) && !is.numeric(x)) {
        .abort(
            "The ", role, " is not numeric. Its probe ids belong in the ",
            "rownames, and only samples in its columns."
        )
    }
    SummarizedExperiment(list(X = x))
}

# By the row names or column that has the most ids, and never by position.
.matchSheet <- function(sheet, ids, role) {
    if (!is.data.frame(sheet) && !is(sheet, "DataFrame")) {
        .abort("The ", role, "'s sample sheet must be a data frame.")
    }
    sheet <- DataFrame(sheet, check.names = FALSE)
    keys <- c(list(rownames(sheet)), as.list(sheet[!.isNested(sheet)]))
    keys <- lapply(keys, .plainVector)
    key <- keys[[which.max(vapply(keys, function(k) sum(ids %in% k), 1L))]]
    absent <- setdiff(ids, key)
    repeated <- intersect(ids, key[duplicated(key)])
    if (!any(ids %in% key)) {
        .abort(
            "The ", role, "'s sample sheet has none of the ids ",
            .examples(ids), ". Put them in its row names or in a column."
        )
    }
    if (length(repeated)) {
        .abort(
            "The ", role, "'s sample sheet has several rows for ",
            .examples(repeated), ". Keep one of each."
        )
    }
    if (length(absent)) {
        .note("The ", role, "'s sheet has no row for ", .examples(absent), ".")
    }
    sheet <- DataFrame(
        as.data.frame(sheet, optional = TRUE)[match(ids, key), , drop = FALSE],
        check.names = FALSE
    )
    rownames(sheet) <- ids
    sheet
}

# Keeps the assays that Python uses, and the metadata that Python wrote.
.forPython <- function(x, assay = NULL, keep = "wenda_reference") {
    roles <- .python("choose_assays", names = .assayNames(x), assay = assay)
    input <- metadata(x)[["input"]]
    if (is.list(input) && !is.null(input[["sha256"]])) {
        keep <- c(keep, "input")
    }
    metadata(x) <- metadata(x)[intersect(keep, names(metadata(x)))]
    .withRoles(x, roles, others = FALSE)
}

.sourcesForPython <- function(source, samples, assay) {
    if (is(source, "WendaReference")) {
        if (!is.null(samples)) {
            .abort("A reference has its own labels, so it takes no sheet.")
        }
        return(list(.forPython(source)))
    }
    studies <- .listed(source)
    sheets <- .listed(samples)
    if (!length(studies) || !length(sheets) %in% c(1L, length(studies))) {
        .abort("Give one or more studies, with a sheet for each or for all.")
    }
    unname(Map(function(study, sheet) {
        if (.isFile(study)) {
            return(.fileForPython(study, sheet, assay))
        }
        .forPython(.asStudy(study, sheet, "source"), assay, keep = NULL)
    }, studies, sheets))
}

.isFile <- function(x) {
    is.character(x) && is.null(dim(x))
}

# Python streams the file, so that R never holds its values.
.fileForPython <- function(path, samples, assay) {
    if (!is.null(samples) && !.isFile(samples)) {
        .abort("The sheet of a study that is a file must be a file too.")
    }
    Filter(Negate(is.null), list(
        path = .path(path),
        samples = if (!is.null(samples)) .path(samples), assay = assay
    ))
}

.listed <- function(x) {
    several <- (is.list(x) || is(x, "SimpleList")) && is.null(dim(x))
    if (several || .isFile(x)) as.list(x) else list(x)
}
