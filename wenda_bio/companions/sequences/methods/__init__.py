"""One class for each method. Its loss is a plain function of tensors, in the same file."""

from wenda_bio.companions.sequences.methods.adda import ADDA
from wenda_bio.companions.sequences.methods.afn import AFN
from wenda_bio.companions.sequences.methods.base import Method
from wenda_bio.companions.sequences.methods.cdan import CDAN
from wenda_bio.companions.sequences.methods.dan import DAN
from wenda_bio.companions.sequences.methods.dann import DANN
from wenda_bio.companions.sequences.methods.jan import JAN
from wenda_bio.companions.sequences.methods.mcc import MCC
from wenda_bio.companions.sequences.methods.mcd import MCD
from wenda_bio.companions.sequences.methods.mdd import MDD
from wenda_bio.companions.sequences.settings import SOURCE_ONLY

CLASSES: dict[str, type[Method]] = {
    SOURCE_ONLY: Method,
    **{
        method.__name__.lower(): method
        for method in (DANN, DAN, JAN, ADDA, CDAN, MCD, AFN, MDD, MCC)
    },
}
