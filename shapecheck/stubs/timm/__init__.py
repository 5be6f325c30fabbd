"""The infrastructure of timm, which changes no shape: downloading weights, optimizers and schedules."""

from shapecheck.stubs._shared import hub, training

load_pretrained = load_custom_pretrained = hub.nothing
create_optimizer = create_optimizer_v2 = create_scheduler = create_scheduler_v2 = training.no_effect
