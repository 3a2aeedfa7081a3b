# What crosses the bridge: a tree of plain lists, whose leaves are raw buffers.
# wenda_bio/bridge/wire.py is the other end, and vectors.py gives the layout.
#
# The Python package also runs this file, experiment.R and rnbeads.R through
# rpy2. They may use only each other and what SummarizedExperiment imports.

.encode <- function(x) {
    if (is.null(x)) {
        list(type = "null")
    } else if (is(x, "SummarizedExperiment")) {
        list(type = "experiment", parts = .encode(.experimentParts(x)))
    } else if (inherits(x, "wendaAssay")) {
        .encodeMatrix(x$values)
    } else if (length(dim(x)) == 2L) {
        if (is.null(colnames(x))) .encodeMatrix(x) else .encodeTable(x)
    } else if (is.list(x) || is(x, "SimpleList")) {
        items <- lapply(unname(as.list(x)), .encode)
        .withNames(list(type = "list", items = items), x)
    } else if (is.atomic(x)) {
        .encodeAtomic(x)
    } else {
        warning("Left out a ", class(x)[1L], ": Python has no such type.")
        .encode(NULL)
    }
}

# One value is a scalar, unless it has a name or is wrapped in I().
.encodeAtomic <- function(x) {
    if (length(x) == 1L && is.null(names(x)) && !inherits(x, "AsIs")) {
        return(.encodeVector(.plainVector(x), shape = integer()))
    }
    if (length(dim(x)) > 2L) {
        return(.encodeVector(as.vector(x), shape = dim(x)))
    }
    .withNames(.encodeColumn(x), x)
}

.withNames <- function(node, x) {
    if (!is.null(names(x))) {
        node$names <- .encodeVector(names(x))
    }
    node
}

.encodeTable <- function(x) {
    numbered <- is.null(rownames(x)) ||
        (is.data.frame(x) && .row_names_info(x) < 0L)
    list(
        type = "table",
        index = if (numbered) .encode(nrow(x)) else .encodeVector(rownames(x)),
        names = .encodeVector(make.unique(as.character(colnames(x)))),
        items = lapply(seq_len(ncol(x)), function(j) {
            .encodeColumn(x[, j, drop = TRUE])
        })
    )
}

.encodeColumn <- function(x) {
    if (is(x, "Rle")) {
        x <- S4Vectors::decode(x)
    }
    if (!is.factor(x)) {
        return(.encodeVector(.plainVector(x)))
    }
    levels <- levels(x)[!is.na(levels(x))]
    list(
        type = "factor",
        codes = .encodeVector(match(x, levels)),
        levels = .encodeVector(levels),
        ordered = .encode(is.ordered(x))
    )
}

# Anything but logicals and numbers becomes text. A duration keeps its unit.
.plainVector <- function(x) {
    if (inherits(x, "difftime")) {
        ifelse(is.na(x), NA_character_, paste(as.numeric(x), units(x)))
    } else if (inherits(x, c("list", "List")) || is.list(x) && !is.object(x)) {
        vapply(as.list(x), toString, character(1L), USE.NAMES = FALSE)
    } else if (is.logical(x) || is.numeric(x) && !inherits(x, "integer64")) {
        as.vector(x)
    } else {
        as.character(x)
    }
}

.encodeVector <- function(x, shape = length(x)) {
    list(type = typeof(x), shape = .toRaw(shape), blocks = list(.toRaw(x)))
}

# Here `blocks` is a function, which hands a few columns at a time to `take`, so
# that R never holds a copy of the matrix. One on disk is best read in bulk.
.encodeMatrix <- function(x) {
    cells <- if (is.matrix(x)) 2^17 else 2^24
    width <- ceiling(cells / max(nrow(x), 1L))
    groups <- split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1L) %/% width)
    type <- typeof(as.matrix(x[seq_len(min(nrow(x), 1L)), , drop = FALSE]))
    blocks <- function(take) {
        lapply(unname(groups), function(columns) {
            block <- as.matrix(x[, columns, drop = FALSE])
            attributes(block) <- NULL
            take(.toRaw(as.vector(block, type)))
        })
    }
    list(type = type, shape = .toRaw(dim(x)), blocks = blocks)
}

.toRaw <- function(x) {
    if (is.character(x)) {
        # Unmarked UTF-8 is right as it is, even in the C locale.
        other <- Encoding(x) != "unknown" | !validUTF8(x)
        x[other] <- enc2utf8(x[other])
        x[is.na(x)] <- rawToChar(as.raw(255L))
    }
    writeBin(x, raw(), useBytes = TRUE)
}

.decode <- function(node) {
    switch(node$type,
        null = NULL,
        experiment = .fromParts(.decode(node$parts)),
        table = .decodeTable(node),
        list = .named(lapply(node$items, .decode), node),
        .decodeAtomic(node)
    )
}

.decodeAtomic <- function(node) {
    x <- .named(.decodeColumn(node), node)
    # I() keeps a sequence of one from going back as a scalar.
    single <- length(x) == 1L && length(node$shape) == 4L
    if (single && is.null(names(x))) I(x) else x
}

.named <- function(x, node) {
    if (!is.null(node$names)) {
        names(x) <- .decodeColumn(node$names)
    }
    x
}

.decodeTable <- function(node) {
    index <- .decodeColumn(node$index)
    structure(
        .named(lapply(node$items, .decodeColumn), node),
        row.names = if (is.character(index)) index else .set_row_names(index),
        class = "data.frame"
    )
}

.decodeColumn <- function(node) {
    if (node$type == "factor") {
        return(structure(
            .decodeColumn(node$codes),
            levels = .decodeColumn(node$levels),
            class = c(if (.decode(node$ordered)) "ordered", "factor")
        ))
    }
    x <- unlist(lapply(node$blocks, .fromRaw, node$type))
    shape <- .fromRaw(node$shape, "integer")
    if (length(shape) > 1L) {
        dim(x) <- shape
    }
    x
}

.fromRaw <- function(bytes, type) {
    if (type == "character") {
        x <- readBin(bytes, type, sum(bytes == as.raw(0L)))
        x[!validUTF8(x)] <- NA
        Encoding(x) <- "UTF-8"
        return(x)
    }
    x <- readBin(bytes, type, length(bytes) / if (type == "double") 8L else 4L)
    if (anyNA(x)) {
        x[is.na(x)] <- NA
    }
    x
}
