"""Lightning, from release 1.0 on."""

from .cli import LightningArgumentParser, LightningCLI
from .fabric import Fabric
from .modules import AttributeDict, Callback, LightningDataModule, LightningModule
from .trainer import Trainer, Tuner
from .utilities import apply_to_collection, move_data_to_device, rank_zero_only
