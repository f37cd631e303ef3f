"""The loops that `training.py` is timed against, on higher, easyfsl and plain PyTorch."""

import higher
import torch
from easyfsl.methods import PrototypicalNetworks
from easyfsl.utils import evaluate
from PIL import Image
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision import transforms
from torchvision.datasets import ImageFolder

TO_TENSOR = [transforms.ToTensor(), transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))]


def varied(side):
    crop = transforms.RandomResizedCrop(side, scale=(0.64, 1), ratio=(1, 1))
    return transforms.Compose([crop, transforms.RandomHorizontalFlip(), *TO_TENSOR])


def whole(side):
    return transforms.Compose([transforms.Resize((side, side)), *TO_TENSOR])


class Episodes(Dataset):
    """Holotype's episodes, decoded from their files, in the form that easyfsl's sampler gives."""

    def __init__(self, episodes, transform):
        self.episodes, self.transform = episodes, transform

    def __len__(self):
        return len(self.episodes)

    def __getitem__(self, index):
        episode, sides = self.episodes[index], []
        for side in episode.support, episode.queries:
            images = [self.transform(Image.open(pick.example.path).convert("RGB")) for pick in side]
            sides += [torch.stack(images), torch.from_numpy(episode.labels(side))]
        return *sides, episode.species


def create_loader(dataset, workers, **options):
    """Workers are forked. Under the default forkserver, the peer would be timed importing PyTorch again."""
    return DataLoader(
        dataset, num_workers=workers, multiprocessing_context="fork" if workers else None, **options
    )


def loader(episodes, transform, workers):
    return create_loader(Episodes(episodes, transform), workers, batch_size=None)


def plain_learner(learner, way):
    layers, channels = [], 3
    for block in learner.blocks:
        layers += [nn.Conv2d(channels, block.filters, 3), nn.ReLU()]
        layers += [nn.BatchNorm2d(block.filters, block.epsilon, track_running_stats=False)]
        layers += [nn.MaxPool2d(2, block.pool_stride)] if block.pool_stride else []
        channels = block.filters
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(learner.width, way))


def higher_maml(method, episodes, workers):
    options, network = method.options, plain_learner(method.learner, method.options.way)
    outer = torch.optim.SGD(network.parameters(), options.rate, weight_decay=options.l2)
    inner = torch.optim.SGD(network.parameters(), options.inner_rate)

    @torch.no_grad()
    def adjusted(images):
        return method.as_images(method.embed(method.extractor(images))) if method.extractor else images

    for number, (support, labels, queries, truth, _) in enumerate(
        loader(episodes, varied(method.side), workers), 1
    ):
        support, queries = adjusted(support), adjusted(queries)
        with higher.innerloop_ctx(network, inner, copy_initial_weights=False) as (adapted, optimiser):
            for _ in range(options.inner_steps):
                optimiser.step(F.cross_entropy(adapted(support), labels))
            (F.cross_entropy(adapted(queries), truth) / options.tasks).backward()
        if number % options.tasks == 0:
            nn.utils.clip_grad_value_(network.parameters(), 10)
            outer.step()
            outer.zero_grad()


def easyfsl_training(method, episodes, workers):
    model = PrototypicalNetworks(method.network).train()
    optimiser = torch.optim.Adam(model.parameters())
    for support, labels, queries, truth, _ in loader(episodes, varied(method.side), workers):
        optimiser.zero_grad()
        model.process_support_set(support, labels)
        F.cross_entropy(model(queries), truth).backward()
        optimiser.step()


def easyfsl_evaluation(method, episodes, workers):
    """Returns the accuracy."""
    model = PrototypicalNetworks(method.network)
    return evaluate(model, loader(episodes, whole(method.side), workers), "cpu", use_tqdm=False)


def plain_classifier(method, folder, steps, workers):
    photos, batch = ImageFolder(folder, varied(method.side)), method.options.batch
    sampler = RandomSampler(photos, num_samples=steps * batch)
    optimiser = torch.optim.SGD(method.train().parameters(), 0.01, momentum=0.9)
    for images, labels in create_loader(photos, workers, batch_size=batch, sampler=sampler):
        optimiser.zero_grad()
        F.cross_entropy(method(images), labels).backward()
        optimiser.step()
