"""The meta-gradient, in float64: in float32, two correct second-order gradients need not agree."""

import higher
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from holotype.methods.few_shot import Tasks
from holotype.methods.maml import MAML
from holotype.methods.meta_lstm import MetaLSTM, encode
from holotype.networks.second_order import Layout, convolve, pool_with_moments

LABELS = torch.arange(3)
RATE = 2**-7  # Exact in float32, to which higher rounds it.


def build(method=MAML, **options):
    torch.manual_seed(0)
    options |= {"inner_rate": RATE} if method is MAML else {}
    network = method(method.Options(**{"way": 3, "inner_steps": 2, "head": "learned", **options})).double()
    with torch.no_grad():
        for scale in network.learner.scales:
            scale[::5] *= -0.7  # Where a scale is negative, pooling before the norm must take the minimum.
    return network


def random_tasks(count):
    support, queries = torch.randn(2, count, 3, 3, 84, 84, dtype=torch.float64)
    return Tasks(support, queries, LABELS)


def loss_of(method, tasks):
    return F.cross_entropy(method(tasks).flatten(0, 1), LABELS.repeat(len(tasks.support)))


def gradient_of(loss, parameters):
    return torch.cat([each.flatten() for each in torch.autograd.grad(loss, parameters)])


def plain_copy(learner):
    """The learner in ordinary layers, in the paper's order, and our parameters in the order of theirs."""
    layers, ours = [], []
    for block, convolution, scale, shift in zip(
        learner.blocks, learner.convolutions, learner.scales, learner.shifts, strict=True
    ):
        layers += [nn.Conv2d(convolution.in_channels, block.filters, 3), nn.ReLU()]
        layers += [nn.BatchNorm2d(block.filters, block.epsilon, track_running_stats=False)]
        layers += [nn.MaxPool2d(2, block.pool_stride)] if block.pool_stride else []
        ours += [convolution.weight, convolution.bias, scale, shift]
    ours += learner.head.parameters()
    plain = nn.Sequential(*layers, nn.Flatten(), nn.Linear(learner.width, 3)).double()
    with torch.no_grad():
        for theirs, own in zip(plain.parameters(), ours, strict=True):
            theirs.copy_(own)
    return plain, ours


@pytest.mark.parametrize("extra_blocks", [False, True])
@pytest.mark.parametrize("order", ["first", "second"])
def test_meta_gradient_equals_highers(order, extra_blocks):
    method = build(order=order, extra_blocks=extra_blocks, train_statistics="batch")
    tasks, (plain, ours) = random_tasks(1), plain_copy(method.learner)
    inner = torch.optim.SGD(plain.parameters(), RATE)
    constant = None if order == "second" else lambda gradients: [each.detach() for each in gradients]
    with higher.innerloop_ctx(plain, inner, copy_initial_weights=False) as (network, optimiser):
        for _ in range(2):
            optimiser.step(F.cross_entropy(network(tasks.support[0]), LABELS), grad_callback=constant)
        expected = gradient_of(F.cross_entropy(network(tasks.queries[0]), LABELS), list(plain.parameters()))
    found = gradient_of(loss_of(method, tasks), ours)
    assert (found - expected).norm() < 1e-7 * expected.norm()


@pytest.mark.parametrize("extra_blocks", [False, True])
def test_meta_gradient_equals_finite_differences(extra_blocks):
    method, tasks = build(extra_blocks=extra_blocks, head="zero"), random_tasks(1)
    start = nn.utils.parameters_to_vector(method.parameters()).detach()
    gradient = gradient_of(loss_of(method, tasks), list(method.parameters()))
    direction = F.normalize(torch.randn_like(start), dim=0)

    def loss_at(distance):
        nn.utils.vector_to_parameters(start + distance * direction, method.parameters())
        return loss_of(method, tasks).item()

    # A short step, so that no ReLU or max-pool changes its choice along it.
    assert (loss_at(1e-8) - loss_at(-1e-8)) / 2e-8 == pytest.approx((gradient @ direction).item(), rel=1e-3)


@pytest.mark.parametrize("extra_blocks", [False, True])
def test_batched_tasks_give_the_same_gradient(extra_blocks):
    method, tasks = build(extra_blocks=extra_blocks), random_tasks(2)
    together = gradient_of(loss_of(method, tasks), list(method.parameters()))
    alone = [Tasks(tasks.support[[each]], tasks.queries[[each]], LABELS) for each in range(2)]
    expected = sum(gradient_of(loss_of(method, each), list(method.parameters())) for each in alone) / 2
    assert (together - expected).norm() < 1e-7 * expected.norm()


@pytest.mark.parametrize(("relu", "stride"), [(False, 1), (True, 1), (False, 2)])
def test_the_fast_layers_have_right_derivatives(relu, stride):
    def layers(maps, kernel, bias):
        return pool_with_moments(
            convolve(maps, kernel, bias, Layout(stride, 1, 1, 2)), torch.tensor([1.0, -1.0]).double(), 1, relu
        )

    torch.manual_seed(0)
    shapes = (2, 2, 4, 4), (2, 1, 3, 3), (2,)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    assert torch.autograd.gradcheck(layers, inputs)
    assert torch.autograd.gradgradcheck(layers, inputs)


def test_l2_adds_its_gradient_to_the_step():
    method = build(l2=0.2, optimiser="sgd", rate=0.1)
    before = method.learner.head.weight.detach().clone()
    method.learner.head.weight.grad = torch.ones_like(before)
    method.optimiser().step()
    torch.testing.assert_close(method.learner.head.weight, before - 0.1 * (1 + 0.2 * before))


def test_the_lstm_and_its_starting_weights_both_learn():
    method = build(MetaLSTM)
    loss_of(method, random_tasks(1)).backward()
    for parameter in (
        method.lstm.weight_hh,
        method.forget.bias,
        method.input.weight,
        method.learner.head.weight,
    ):
        assert parameter.grad.abs().sum() > 0


def test_the_lstm_reads_size_and_sign():
    values = torch.tensor([-1.0, torch.e**5, 0.5 * torch.e**-10, 0])
    torch.testing.assert_close(encode(values), torch.tensor([[0, -1], [0.5, 1], [-1, 0.5], [-1, 0]]))
