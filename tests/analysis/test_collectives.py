"""What `torch.distributed` asks of the tensors that it sends."""

import pytest

from tests.analysis.programs import analyze, reports

SETUP = "import torch.distributed as dist\ngpu = torch.ones(2, 3, 4, 5, device='cuda')\n"


@pytest.mark.parametrize(
    "line",
    [
        "dist.all_reduce(gpu.cpu())  # E: tensor-device under NCCL",
        "dist.all_gather([gpu.cpu()], tensor=gpu)  # E: tensor-device under NCCL",
        "dist.broadcast(gpu.mT, 0)  # E: tensor-layout contiguous",
        "dist.all_gather([gpu], gpu.long())  # E: tensor-dtype one dtype",
        "dist.gather(gpu, [gpu[0]])  # E: tensor-shape one size",
        "dist.all_gather([gpu, gpu[:1]], gpu)",
        "dist.all_reduce(gpu.to(memory_format=torch.channels_last))",
        "dist.send(gpu.mT, 1)",
        "dist.all_reduce(gpu.cpu(), group=dist.new_group(backend='other'))",
    ],
)
def test_under_nccl(line):
    reports(f"{SETUP}dist.init_process_group('nccl')\n{line}")


def test_gloo_takes_tensors_on_the_cpu():
    reports(f"{SETUP}dist.init_process_group(dist.Backend.GLOO)\ndist.all_reduce(torch.ones(2))")


def test_it_is_a_warning_where_no_backend_is_chosen():
    text = f"{SETUP}def count(n, x):\n    dist.all_reduce(x)\n    dist.all_reduce(torch.tensor([len(n)]))"
    (finding,), _ = analyze(text)
    assert (finding.span.line, finding.code, finding.severity) == (6, "tensor-device", "warning")
    assert not analyze(f"{text}\nBACKEND = 'gloo'")[0]


def test_an_accelerator_gathers_from_where_the_tensor_is():
    reports(f"""{SETUP}from accelerate import Accelerator
accelerator = Accelerator()
accelerator.gather(gpu.mT)
Accelerator(cpu=True).gather(torch.ones(1))
accelerator.gather_for_metrics(torch.ones(1))  # E: tensor-device under NCCL
""")


def test_a_function_that_sends_its_inputs_is_not_tried_on_the_cpu():
    text = f"""{SETUP}dist.init_process_group('nccl')
def gathered(x: Tensor):
    parts = [torch.empty(len(x), device=x.device)]
    dist.all_gather(parts, x)
    return parts[0] * torch.ones(1).cuda()
"""
    assert not any("NCCL" in finding.message for finding in analyze(text, trials=True)[0])
