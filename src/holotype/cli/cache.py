"""`holotype cache`"""

from typing import Annotated

from typer import Option


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete it. The models stay.")] = False,
    download: Annotated[
        bool, Option("--download", help="Fetch every model now, for working offline.")
    ] = False,
) -> None:
    """Show or clear the feature cache. HOLOTYPE_CACHE moves it."""
    from holotype.features.backbones import BACKBONES
    from holotype.features.cache import FeatureCache
    from holotype.features.weights import models_folder

    for backbone in BACKBONES if download else ():
        backbone.prepare()
    features = FeatureCache()
    usage = features.usage()
    if clear:
        features.clear()
        print(f"Cleared {usage.bytes / 1e6:,.1f} MB in {usage.folder}")
    else:
        print(f"Features: {usage.folder} ({usage.files:,} photos, {usage.bytes / 1e6:,.1f} MB)")
        print(f"Models:   {models_folder()}")
