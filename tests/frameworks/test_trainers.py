"""accelerate, the Hugging Face trainer, torchmetrics, and torch's own ways to use several GPUs."""

import pytest

from tests.analysis.programs import reports
from tests.frameworks.beside import beside

TRAINER = """
        import tempfile
        from transformers import Trainer, TrainingArguments
        seen = []
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.fc = nn.Linear(3, 2)
            def forward(self, x, labels=None):
                seen.append(self.fc(x))
                return {"loss": F.cross_entropy(seen[-1], labels)}MARK
        class Rows(torch.utils.data.Dataset):
            def __len__(self): return 8
            def __getitem__(self, index): return {"x": torch.ones(3), "label": LABEL, "unused": None}
        args = TrainingArguments(tempfile.mkdtemp(), per_device_train_batch_size=4, report_to=[])
        Trainer(Net(), args, train_dataset=Rows()).train()
        logits = seen[0]
"""


def test_accelerate_runs_forward_under_autocast():
    beside(
        "accelerate",
        """
        from accelerate import Accelerator
        accelerator = Accelerator(cpu=True, mixed_precision="bf16")
        model, inner = nn.Linear(3, 2), []
        model.register_forward_hook(lambda layer, args, out: inner.append(out))
        loader = torch.utils.data.DataLoader(torch.ones(6, 3), batch_size=4)
        model, loader = accelerator.prepare(model, loader)
        for batch in loader:
            accelerator.backward(model(batch).sum())
        out = model(batch)
        with accelerator.autocast():
            product = out @ out.T
        gathered = accelerator.gather(out)  # ?
    """,
    )


def test_accelerate_moves_only_what_it_prepares():
    reports("""
        from accelerate import Accelerator
        teacher, student = nn.Linear(3, 2), nn.Linear(3, 2)
        student, loader = Accelerator().prepare(student, torch.utils.data.DataLoader(torch.ones(6, 3)))
        for batch in loader:
            student(batch)
            teacher(batch)  # E: tensor-device
    """)


@pytest.mark.parametrize(("label", "mark"), [("1", ""), ("1.0", "  # E: tensor-dtype")])
def test_the_trainer_collates_and_calls_the_model(label, mark):
    beside("transformers", TRAINER.replace("LABEL", label).replace("MARK", mark))


def test_the_trainer_calls_the_loss_of_a_subclass():
    reports(
        TRAINER.replace("LABEL", "1").replace("MARK", "")
        + """
        class Weighted(Trainer):
            def compute_loss(self, model, inputs, return_outputs=False, **options):
                logits = model.fc(inputs["x"])
                return F.cross_entropy(logits, inputs["labels"], torch.ones(2))  # E: tensor-device
        Weighted(Net(), args, eval_dataset=Rows()).evaluate()
    """
    )


def test_tokenizers_and_collators():
    found = reports("""
        from transformers import AutoTokenizer, DataCollatorForLanguageModeling
        from datasets import load_dataset
        tokenizer = AutoTokenizer.from_pretrained("any")
        fixed = dict(padding="max_length", truncation=True, max_length=16)
        ids = tokenizer(["a", "b"], return_tensors="pt", **fixed).to("cuda").input_ids
        mask = tokenizer("a", return_tensors="pt")["attention_mask"]
        listed = torch.tensor(tokenizer.encode("a", **fixed))
        labels = DataCollatorForLanguageModeling(tokenizer, mlm=False)([[1], [2], [3]])["labels"]
        data = load_dataset("any").map(lambda rows: tokenizer(rows["text"], **fixed), batched=True)
        data.set_format("torch")
        loader = torch.utils.data.DataLoader(data["train"], batch_size=5, drop_last=True)
        for batch in loader:
            loaded = batch["input_ids"]
    """)
    assert found["ids"].startswith("int64[2, 16]") and "cuda" in found["ids"]
    shapes = [found[name].partition("]")[0] for name in ("mask", "listed", "labels", "loaded")]
    assert shapes == ["int64[1, _", "int64[16", "int64[3, _", "int64[5, 16"]


def test_a_metric_needs_a_prediction_for_each_target():
    beside(
        "torchmetrics",
        """
        from torchmetrics.classification import Accuracy
        accuracy = Accuracy("multiclass", num_classes=3)
        logits, labels = torch.rand(5, 3), torch.ones(5).long()
        accuracy(logits, labels), accuracy(logits.argmax(1), labels)
        accuracy(logits.argmax(0), labels)  # E: tensor-shape
    """,
    )


def test_the_state_of_a_metric_moves_with_it():
    reports("""
        import torchmetrics
        class Total(torchmetrics.Metric):
            def __init__(self):
                super().__init__()
                self.add_state("total", torch.zeros(3), dist_reduce_fx="sum")
            def update(self, rows):
                self.total += rows.sum(0)  # E: tensor-device
        Total().cuda()(torch.ones(2, 3, device="cuda"))
        Total()(torch.ones(2, 3, device="cuda"))
    """)


@pytest.mark.parametrize(
    "wrapped",
    ["nn.parallel.DistributedDataParallel(model.to(rank), device_ids=[rank])", "FSDP(model, device_id=rank)"],
)
def test_a_spawned_process_is_followed_and_changes_nothing_outside(wrapped):
    reports(f"""
        import torch.multiprocessing as mp
        from torch.distributed.fsdp import FullyShardedDataParallel as FSDP
        def work(rank, model):
            out = {wrapped}(torch.ones(4, 3))
            F.mse_loss(out, torch.ones(4, 2))  # E: tensor-device
        shared = nn.Linear(3, 2)
        mp.spawn(work, args=(shared,), nprocs=2)
        shared(torch.ones(3))
    """)


# The checker cannot see into the folder, so it has only the outline of each model.
SAVED = """
        import tempfile
        import transformers as T
        folder = tempfile.mkdtemp()
        sizes = dict(vocab_size=11, hidden_size=8, num_hidden_layers=1, num_attention_heads=2)
        T.BertModel(T.BertConfig(**sizes, is_decoder=True)).save_pretrained(folder)
        ids = torch.ones(3, 5, dtype=torch.long)
"""


@pytest.mark.parametrize(
    "program",
    [
        """
        model = T.AutoModel.from_pretrained(folder, use_kernels=False)
        states = model(ids).last_hidden_state  # ?
        head = nn.Linear(model.config.hidden_size, 2)
        logits = head(model(input_ids=ids, return_dict=False)[0]).float()
        pooled = head(model(ids)["pooler_output"]).float()
        nn.Linear(2 * model.config.hidden_size, 2)(states[:, 0])  # E: tensor-shape has hidden_size
        """,
        """
        model = T.AutoModelForSequenceClassification.from_pretrained(folder, use_kernels=False, num_labels=4)
        logits = model(ids, labels=ids[:, 0])[1].float()
        logits.numpy()  # E: tensor-grad
        """,
        """
        model = T.AutoModelForCausalLM.from_pretrained(folder, use_kernels=False)
        loss = model(ids, labels=ids).loss.float()
        model(ids, labels=ids[:, 1:])  # E: tensor-shape
        """,
        """
        class Tagger(T.BertPreTrainedModel):
            def __init__(self, config, tags):
                super().__init__(config)
                self.bert, self.fc = T.BertModel(config), nn.Linear(config.hidden_size, tags)
                self.post_init()
            def forward(self, ids):
                return self.fc(self.bert(ids)[0])
        logits = Tagger.from_pretrained(folder, use_kernels=False, tags=7)(ids).float()
        F.cross_entropy(logits, ids)  # E: tensor-shape
        """,
        """
        model = T.AutoModelForSequenceClassification.from_pretrained(folder, use_kernels=False, num_labels=4)
        model.classifier = nn.Linear(8, 6)
        logits = model(ids).logits.view(3, 6).float()
        """,
    ],
)
def test_a_pretrained_model_without_its_config_has_an_outline(program):
    beside("transformers", SAVED + program)


def test_lora_changes_no_shape():
    beside(
        "peft",
        f"""{SAVED}
        from peft import LoraConfig, get_peft_model
        model = T.AutoModelForTokenClassification.from_pretrained(folder, use_kernels=False, num_labels=4)
        logits = get_peft_model(model, LoraConfig(r=2))(input_ids=ids).logits.float()
    """,
    )


def test_a_tokenizers_batch_must_be_moved_to_the_outline():
    tensors = reports("""
        from transformers import AutoModelForCausalLM, AutoTokenizer
        tokenizer, model = AutoTokenizer.from_pretrained("a/b"), AutoModelForCausalLM.from_pretrained("a/b")
        fixed = dict(padding="max_length", max_length=9, truncation=True)
        batch = tokenizer(["a", "b"], return_tensors="pt", **fixed)
        model.cuda()(**batch)  # E: tensor-device
        logits = model(**batch.to("cuda")).logits
        AutoModelForCausalLM.from_pretrained("a/b", device_map="auto")(**batch)
        by_parts = AutoModelForCausalLM.from_pretrained("a/b")
        by_parts.transformer.cuda(), by_parts.lm_head.cuda(), by_parts(**batch)
        padded = tokenizer.pad([{"input_ids": [1]}, {"input_ids": [1, 2]}], return_tensors="pt")["input_ids"]
    """)
    assert (tensors["logits"], tensors["padded"]) == ("floating[2, 9, vocab_size] on cuda", "int64[2, _]")


def test_a_batch_is_split_among_known_gpus():
    tensors = reports("""
        class Fixed(nn.Module):
            def forward(self, x, rows=None):
                return x.view(rows or len(x), 6), x.sum(0)  # E: tensor-shape cannot turn [4, 2, 3]
        model, batch = nn.DataParallel(Fixed(), [0, 1]), torch.ones(8, 2, 3)
        out, sums = model(batch)
        odd, _ = model(batch[1:])
        again, _ = nn.parallel.data_parallel(Fixed(), batch, [0, 1])
        model(batch, rows=8)
    """)
    shapes = [tensors[name].partition(" on ")[0] for name in ("out", "sums", "odd", "again")]
    assert shapes == ["float32[8, 6]", "float32[4, 3]", "float32[7, 6]", "float32[8, 6]"]


def test_the_steps_of_data_parallelism_are_followed():
    tensors = reports("""
        from torch.nn.parallel import gather, parallel_apply, replicate, scatter
        model = nn.Linear(3, 2).cuda()
        out = gather(parallel_apply(replicate(model, [0, 1]), scatter((torch.ones(8, 3),), [0, 1])), 0)
    """)
    assert tensors["out"] == "float32[_, 2]"
