# shellcheck shell=bash
# The setting that `sweep workspace` gives PyTorch bounds what a workspace adds to its pool.

pytorch_setting_bounds_the_pool() {
  python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null || return 77
  # The layer of gan-backward-filter, whose fastest engines want about 76 MiB.
  printf '%s\n' 'schema = 1' '[[op]]' 'kind = "conv_backward_filter"' 'batch = 16' 'in_channels = 1024' \
    'out_channels = 2048' 'size = [6, 4]' 'filter = 3' 'padding = "same"' >setting.toml
  saves setting.json 0 sweep workspace setting.toml --api graph --workspace-limit 16MiB || return
  python3 - <<'PYTHON'
import json
import torch

setting = next(s["setting"] for s in json.load(open("setting.json"))["settings"] if s["framework"] == "pytorch")
layer = torch.nn.Conv2d(1024, 2048, 3, padding=1, bias=False).cuda()
x = torch.randn(16, 1024, 6, 4, device="cuda")


def peak_of_two_steps() -> int:
    torch.cuda.reset_peak_memory_stats()
    for _ in range(2):
        layer.zero_grad()
        layer(x).sum().backward()
    torch.cuda.synchronize()
    return torch.cuda.max_memory_reserved()


torch.backends.cudnn.enabled = False
bare = peak_of_two_steps()
exec(setting)
torch.backends.cudnn.enabled = torch.backends.cudnn.benchmark = True
capped = peak_of_two_steps()

torch.cuda.set_per_process_memory_fraction(1.0)
x = x[:15]  # a new shape, so that the engines are chosen again
free = peak_of_two_steps()
print(f"measured: cuDNN adds {(capped - bare) >> 20} MiB under the setting, and {(free - bare) >> 20} MiB without it")
assert capped - bare <= 16 << 20 < free - bare
PYTHON
}

check "PyTorch runs under the sweep's setting, and its workspace stays within the limit" pytorch_setting_bounds_the_pool
