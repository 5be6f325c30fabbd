"""Lightning's trainer and Fabric."""

import pytest

from tests.analysis.programs import reports
from tests.frameworks.beside import beside

SETUP = """
        import lightning as L
        from torch.utils.data import DataLoader, TensorDataset
        QUIET = dict(logger=False, enable_checkpointing=False, enable_progress_bar=False)
        QUIET.update(enable_model_summary=False, max_epochs=1)
        seen = []

        def loader(rows=4, width=3):
            return DataLoader(TensorDataset(torch.rand(rows, width), torch.rand(rows, 1)), batch_size=4)

        class Base(L.LightningModule):
            def __init__(self, width=3):
                super().__init__()
                self.save_hyperparameters()
                self.fc = nn.Linear(self.hparams.width, 1)

            def training_step(self, batch, batch_idx):
                seen.append(self.fc(batch[0]))
                return F.mse_loss(seen[-1], batch[1])

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.1)
"""
LOOP_HOOKS = [
    f"on_{stage}{part}_{end}"
    for stage in ("train", "validation", "test", "predict")
    for part in ("", "_epoch", "_batch")
    for end in ("start", "end")
]
HOOKS = [
    *LOOP_HOOKS,
    "setup",
    "teardown",
    "on_fit_start",
    "on_fit_end",
    "on_before_backward",
    "on_after_backward",
]


def test_hooks_run_in_lightnings_order():
    def hooks(offset):
        return "".join(
            f"\n            def {name}(self, *args, **options): note({offset + place})"
            for place, name in enumerate(HOOKS)
        )

    beside(
        "lightning",
        SETUP
        + f"""
        digest = [0]
        def note(code): digest[0] = (digest[0] * 31 + code) % 9973
        class Net(Base):
            def validation_step(self, batch, batch_idx): note(101)
            def test_step(self, batch, batch_idx): note(102)
            def predict_step(self, batch, batch_idx): note(103)
            def on_after_batch_transfer(self, batch, dataloader_idx): return note(104) or batch{hooks(1)}
        class Watcher(L.Callback):{hooks(51)}
        class Data(L.LightningDataModule):
            def prepare_data(self): note(105)
            def setup(self, stage): note(106)
            def train_dataloader(self): return note(107) or loader()
            def test_dataloader(self): return loader()
            def predict_dataloader(self): return loader()
        trainer = L.Trainer(accelerator="cpu", callbacks=[Watcher()], num_sanity_val_steps=0, **QUIET)
        net = Net()
        trainer.validate(net, loader(), verbose=False)
        after_validate = torch.empty(digest[0])
        trainer.test(net, Data(), verbose=False)
        after_test = torch.empty(digest[0])
        trainer.predict(net, datamodule=Data())
        after_predict = torch.empty(digest[0])
        trainer.fit(net, loader(), loader())
        after_fit = torch.empty(digest[0])
    """,
    )


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed", "bf16-true", "64-true"])
def test_precision(precision):
    beside(
        "lightning",
        SETUP
        + f"""
        L.Trainer(accelerator="cpu", precision="{precision}", **QUIET).fit(Base(), loader())
        trained = seen[0]
        fabric = L.Fabric(accelerator="cpu", precision="{precision}")
        model = fabric.setup(nn.Linear(3, 2))
        weight = model.weight
        out = model(next(iter(fabric.setup_dataloaders(loader())))[0])
    """,
    )


def test_hyperparameters_come_from_every_constructor():
    beside(
        "lightning",
        SETUP
        + """
        class Net(Base):
            def __init__(self, depth, **more):
                super().__init__(width=5)
        net = Net(2, heads=7)
        sizes = torch.empty(net.hparams.depth, net.hparams["heads"], net.hparams.width)
        typed = torch.empty(1, dtype=net.double().dtype)
    """,
    )


@pytest.mark.parametrize(
    "step",
    [
        "self.fc(batch[0][:, :2])  # E: tensor-shape",
        "self.log('out', self.fc(batch[0]))  # E: tensor-shape one element",
        "self.fc(batch[0]).view(4)  # E: tensor-shape",
    ],
)
def test_a_mistake_in_validation(step):
    beside(
        "lightning",
        SETUP
        + f"""
        class Net(Base):
            def validation_step(self, batch, batch_idx):
                {step}
        L.Trainer(accelerator="cpu", **QUIET).fit(Net(), loader(), loader(6))
    """,
    )


def test_a_loop_that_is_cut_short_has_no_short_batch():
    beside(
        "lightning",
        SETUP
        + """
        class Net(Base):
            def validation_step(self, batch, batch_idx):
                self.fc(batch[0]).view(4)
        L.Trainer(accelerator="cpu", limit_val_batches=1, **QUIET).fit(Net(), loader(), loader(6))
        out = seen[0]  # ?
    """,
    )


def test_the_stubs_have_every_public_member():
    lightning = pytest.importorskip("lightning")
    from torch import nn

    names = {name for name in dir(lightning.LightningModule) if name[0] != "_" and name.islower()}
    probes = "".join(
        f"        {name}_ = torch.empty(int(hasattr(net, '{name}')))\n" for name in names - {*dir(nn.Module)}
    )
    found = reports(SETUP + "        net = Base()\n" + probes)
    assert [name for name, tensor in found.items() if "[0]" in tensor] == []


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ("", True),
        ("accelerator='gpu'", True),
        ("gpus=1", True),
        ("accelerator='cpu'", False),
        ("gpus=0", False),
    ],
)
def test_the_model_and_the_batch_are_moved(options, mark):
    reports(
        SETUP
        + f"""
        class Net(Base):
            def training_step(self, batch, batch_idx):
                out = self.fc(batch[0]) + torch.ones(1, device=self.device)
                return (out + torch.ones(1)).sum(){"  # E: tensor-device" * mark}
        net = Net()
        L.Trainer({options}).fit(net, loader())
        net.fc(torch.ones(3))
    """
    )


def test_the_api_before_release_2():
    reports(
        SETUP.replace("lightning as", "pytorch_lightning as")
        + """
        import argparse
        from pytorch_lightning.core.lightning import LightningModule
        class Net(Base, LightningModule):
            def training_step(self, batch, batch_idx, optimizer_idx):
                if optimizer_idx == 1:
                    self.fc(batch[1])  # E: tensor-shape
                return {"loss": self.fc(batch[0]).sum()}
            def validation_step(self, batch, batch_idx):
                return self.fc(batch[0]).mean()
            def validation_epoch_end(self, outputs):
                torch.cat(outputs)  # E: tensor-shape
            def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx):
                pass
            def configure_optimizers(self):
                return [super().configure_optimizers(), super().configure_optimizers()], []
        args = L.Trainer.add_argparse_args(argparse.ArgumentParser()).parse_args(["--gpus", "1"])
        L.Trainer.from_argparse_args(args).fit(Net(), train_dataloader=loader(), val_dataloaders=loader())
    """
    )


def test_fabric_moves_only_what_it_sets_up():
    reports(
        SETUP
        + """
        def main(fabric):
            model, optimizer = fabric.setup(Base().fc, None)
            for x, y in fabric.setup_dataloaders(loader()):
                fabric.backward(F.mse_loss(model(x), y))
            model(torch.ones(3))  # E: tensor-device
        L.Fabric(devices=2).launch(main)
    """
    )


@pytest.mark.parametrize("layers", [1, 400])
def test_what_later_epochs_change_is_never_taken_from_the_first_alone(layers):
    reports(
        SETUP
        + f"""
        class Net(Base):
            def __init__(self):
                super().__init__()
                self.fc = nn.Sequential(*[nn.Linear(3, 3) for _ in range({layers})], self.fc)
                self.history = []
            def on_train_epoch_end(self):
                self.history.append(torch.ones(()))
        net = Net()
        L.Trainer(max_epochs=3, accelerator="cpu").fit(net, loader(40))
        torch.stack(net.history).view(3)
        net.fc(torch.ones(2))  # E: tensor-shape
    """
    )


CLI = """
        import dataclasses
        from lightning.pytorch.cli import LightningCLI

        @dataclasses.dataclass
        class Rows:
            count: int = 4

        class Data(L.LightningDataModule):
            def __init__(self, rows: Rows, width: int = 3):
                super().__init__()
                self.rows, self.width = rows, width

            def train_dataloader(self):
                return loader(self.rows.count, self.width)

        class Stacked(Base):
            def __init__(self, head: nn.Module, width: int = 3):
                super().__init__(width)
                self.fc = nn.Sequential(nn.Linear(width, 5), head)

        class Linked(LightningCLI):
            def add_arguments_to_parser(self, parser):
                parser.link_arguments("data.width", "model.width", apply_on=WHEN)

        head = "--model.head={class_path: torch.nn.Linear, init_args: {in_features: 5, out_features: 1}}"
        args = ["fit", head, "--data.rows.count", "2", "--data.width=7", *MORE]
        options = dict(args=args, trainer_defaults={**QUIET, "accelerator": "cpu"}, save_config_callback=None)
        Linked(Stacked, Data, load_from_checkpoint_support=False, **options)
        out, weight = seen[0], seen[0].T
"""


@pytest.mark.parametrize("when", ["parse", "instantiate"])
def test_the_cli_builds_what_its_command_line_names(when):
    text = CLI.replace("WHEN", repr(when)).replace("MORE", "[]")
    beside("typeshed_client", SETUP + text)


def test_a_later_word_changes_one_argument_of_a_named_class():
    text = CLI.replace("WHEN", "'parse'").replace("MORE", "['--model.head.in_features=6']")
    marked = SETUP.replace("self.fc(batch[0]))", "self.fc(batch[0]))  # E: tensor-shape takes 6")
    beside("typeshed_client", marked + text)


def test_in_subclass_mode_the_given_class_is_only_a_base():
    reports("""
        import lightning as L
        from lightning.pytorch.cli import LightningCLI
        class Task(L.LightningModule):
            def configure_optimizers(self):
                return torch.optim.AdamW(self.parameters())
        LightningCLI(Task, subclass_mode_model=True)
    """)
