"""InceptionV3 (Szegedy et al., 2015) in PyTorch, untrained, so that the notebook needs no download."""

import torch
from torch import nn


def conv(ins, outs, kernel=1, stride=1, same=True):
    height, width = kernel if isinstance(kernel, tuple) else (kernel, kernel)
    padding = (height // 2, width // 2) if same and stride == 1 else 0
    return nn.Sequential(nn.Conv2d(ins, outs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outs), nn.ReLU())


class Branches(nn.ModuleDict):
    """Runs each branch on the same input, and joins the results along the channels."""

    def __init__(self, **branches):
        super().__init__({name: nn.Sequential(*layers) for name, layers in branches.items()})

    def forward(self, x):
        return torch.cat([branch(x) for branch in self.values()], dim=1)


def pooled(ins, outs):
    return [nn.AvgPool2d(3, 1, 1), conv(ins, outs)]


def small_kernels(ins, pool_outs):
    return Branches(
        one=[conv(ins, 64)],
        five=[conv(ins, 48), conv(48, 64, 5)],
        three_twice=[conv(ins, 64), conv(64, 96, 3), conv(96, 96, 3)],
        pool=pooled(ins, pool_outs),
    )


def factorised(width):
    wide, tall = (1, 7), (7, 1)
    twice = [conv(768, width), conv(width, width, tall), conv(width, width, wide), conv(width, width, tall)]
    return Branches(
        one=[conv(768, 192)],
        seven=[conv(768, width), conv(width, width, wide), conv(width, 192, tall)],
        seven_twice=[*twice, conv(width, 192, wide)],
        pool=pooled(768, 192),
    )


def expanded(ins):
    def fork():
        return Branches(wide=[conv(384, 384, (1, 3))], tall=[conv(384, 384, (3, 1))])

    return Branches(
        one=[conv(ins, 320)],
        three=[conv(ins, 384), fork()],
        three_twice=[conv(ins, 448), conv(448, 384, 3), fork()],
        pool=pooled(ins, 192),
    )


class InceptionV3(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            *(conv(3, 32, 3, 2), conv(32, 32, 3, same=False), conv(32, 64, 3), nn.MaxPool2d(3, 2)),
            *(conv(64, 80), conv(80, 192, 3, same=False), nn.MaxPool2d(3, 2)),
        )
        self.fine = nn.Sequential(small_kernels(192, 32), small_kernels(256, 64), small_kernels(288, 64))
        self.first_reduction = Branches(
            three=[conv(288, 384, 3, 2)],
            three_twice=[conv(288, 64), conv(64, 96, 3), conv(96, 96, 3, 2)],
            pool=[nn.MaxPool2d(3, 2)],
        )
        self.middle = nn.Sequential(*map(factorised, (128, 160, 160, 192)))
        self.second_reduction = Branches(
            three=[conv(768, 192), conv(192, 320, 3, 2)],
            seven=[conv(768, 192), conv(192, 192, (1, 7)), conv(192, 192, (7, 1)), conv(192, 192, 3, 2)],
            pool=[nn.MaxPool2d(3, 2)],
        )
        self.coarse = nn.Sequential(expanded(1280), expanded(2048))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2048, 1000))

    def forward(self, image):
        for stage in self.children():
            image = stage(image)
        return image
