"""Scores of the metric methods, against easyfsl's with the same weights."""

import pytest
import torch
from easyfsl.methods import MatchingNetworks, PrototypicalNetworks, RelationNetworks
from torch import nn

from holotype.methods.matching_net import MatchingNet
from holotype.methods.protonet import ProtoNet
from holotype.methods.relation_net import RelationNet


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def both_scores(ours, theirs, labels, queries):
    support = torch.randn(len(labels), 3, ours.side, ours.side)
    ours.eval(), theirs.eval().process_support_set(support, labels)
    return ours.fit(ours.embed(support), labels)(ours.embed(queries)), theirs(queries)


def test_prototypical_scores():
    ours = ProtoNet(ProtoNet.Options(side=32))
    labels = torch.tensor([0, 1, 1, 2, 0, 0])
    logits, distances = both_scores(
        ours, PrototypicalNetworks(ours.network), labels, torch.randn(4, 3, 32, 32)
    )
    # easyfsl's distance is not squared, unlike the paper's.
    torch.testing.assert_close(logits, -distances.square(), rtol=1e-3, atol=0)


def test_matching_scores_with_full_context():
    ours = MatchingNet(MatchingNet.Options(side=32, full_context=True))
    ours.network.append(nn.LayerNorm(256))  # Untrained embeddings are otherwise all alike.
    theirs = MatchingNetworks(ours.network, feature_dimension=256)
    theirs.support_features_encoder.load_state_dict(ours.context.both_ways.state_dict())
    theirs.query_features_encoding_cell.load_state_dict(ours.context.reader.state_dict())
    # easyfsl leaves the query's length in its cosine, and reads once for each support photo.
    encode = theirs.encode_query_features
    theirs.encode_query_features = lambda queries: 10 * nn.functional.normalize(encode(queries))
    logits, expected = both_scores(ours, theirs, torch.arange(3), torch.randn(4, 3, 32, 32))
    assert expected.std() > 0.01
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("shot", [1, 2])
def test_relation_scores(shot):
    ours = RelationNet(RelationNet.Options(shot=shot))
    for layer in ours.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
    relation = nn.Sequential(ours.join, ours.compare)
    # easyfsl averages a species' maps, where the paper sums them.
    summed = torch.tensor([shot] * 64 + [1] * 64)[:, None, None]
    relation.register_forward_pre_hook(lambda _, inputs: inputs[0] * summed)
    theirs = RelationNetworks(ours.network, feature_dimension=64, relation_module=relation)
    logits, expected = both_scores(ours, theirs, torch.arange(3).repeat(shot), torch.randn(2, 3, 84, 84))
    assert expected.std() > 0.01
    torch.testing.assert_close(logits, expected, atol=1e-3, rtol=1e-4)
