"""A list of layers works as written, or is refused. A record says what was trained, and how."""

from importlib.util import find_spec

import pytest
import toys

from dtp.trainer.networks import Network
from workflow.measure import run
from workflow.running.machine import Machine

CONV = toys.CONV[0]
HEAD = [{"layer": "flatten"}, toys.dense(1)]
needs_tensorflow = pytest.mark.skipif(not find_spec("tensorflow"), reason="needs TensorFlow")


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({**CONV, "stride": 2}, "exactly the keys.*network=FILE.py:NAME"),
        ({"layer": "max_pool", "size": 3, "stride": 2}, "exactly the keys"),
        ({"layer": "relu", "slope": 0.1}, "exactly the keys"),
        ({"layer": "conv", "channels": 3, "kernel": 3}, "exactly the keys.*padding"),
        ({**CONV, "padding": "same"}, "padding must be a whole number from 0"),
        ({**CONV, "kernel": 11}, "leaves nothing of the shape"),
        ({"layer": "gelu"}, "no known kind.*relu"),
    ],
)
def test_a_layer_that_cannot_be_built_as_written_is_refused(layer, message):
    with pytest.raises(ValueError, match=message):
        Network([layer, *HEAD], (10, 10, 2), 1)


@pytest.mark.parametrize(
    ("method", "network", "changes", "path"),
    [
        ("baseline", toys.CONV, {}, "compiled"),
        ("baseline", toys.CONV, {"shortcuts": False}, "direct"),
        ("baseline", toys.PLAIN, {}, None),
        pytest.param("tfco", toys.CONV, {}, "compiled", marks=needs_tensorflow),
    ],
)
def test_a_record_names_its_network_and_path(method, network, changes, path, tmp_path, compiled):
    data = toys.prepared(tmp_path / "toy", network, rows=40)
    settings = toys.settings_of(method, epochs=1, **changes)
    facts = run.measure_one(settings, data, Machine("cpu"), tmp_path).facts
    assert facts["hardware"]["convolution"] == path
    shape = data.array("test", "inputs").shape[1:]
    assert facts["network"] == {"layers": network, "input_shape": shape}
