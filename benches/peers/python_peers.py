"""JAX, PyTorch and ONNX Runtime. Each function prepares a peer and returns the call that times it."""

import numpy as np

from timing import best_time

CHECKED_STEPS = 20


def error_of(workload, array, sigmoid, softplus):
    """The error as a function of the parameters, in any array library."""
    inputs, targets = array(workload.inputs), array(workload.targets)
    layers = len(workload.sizes) - 1
    if workload.ticks == 1:

        def layered(parameters):
            states = inputs
            for weights, biases in zip(parameters[:layers], parameters[layers:]):
                states = sigmoid(states @ weights + biases)
            return 0.5 * ((states - targets) ** 2).sum()

        return layered

    others = [array(1 - np.eye(size, dtype=np.float32)) for size in workload.sizes[1:]]
    start = tuple(array(np.full((workload.cases, size), 0.5, np.float32)) for size in workload.sizes[1:])

    def continuous(parameters, scan=None):
        up, top, down, within_output, hidden_biases, output_biases = parameters
        within_output, clamped = within_output * others[1], inputs @ up + hidden_biases

        def tick(totals):
            hidden, output = map(sigmoid, totals)
            nets = clamped + output @ down, output_biases + hidden @ top + output @ within_output
            totals = tuple(x + 0.2 * (net - x) for x, net in zip(totals, nets))
            return totals, (softplus(totals[1]) - targets * totals[1]).sum()

        totals, errors = tuple(0 * states for states in start), []
        if scan:
            return scan(lambda totals, _: tick(totals), totals, length=workload.ticks)[1][5:].sum()
        for _ in range(workload.ticks):
            totals, error = tick(totals)
            errors.append(error)
        return sum(errors[5:])

    def iterative(parameters, scan=None):
        up, top, within_hidden, within_output, hidden_biases, output_biases, gains = parameters
        within_hidden, within_output = within_hidden * others[0], within_output * others[1]
        clamped = inputs @ up + hidden_biases

        def tick(states, gain):
            hidden, output = states
            return (
                sigmoid(gain * (clamped + hidden @ within_hidden)),
                sigmoid(gain * (output_biases + hidden @ top + output @ within_output)),
            )

        states = start
        if scan:
            states = scan(lambda states, gain: (tick(states, gain), None), states, gains)[0]
        else:
            for gain in gains:
                states = tick(states, gain)
        return 0.5 * ((states[1] - targets) ** 2).sum()

    return continuous if workload.name == "continuous" else iterative


def jax_training(workload):
    """The whole loop is one compiled call. For iterative nets, the ticks are tried both unrolled and scanned."""
    import jax

    error = error_of(workload, jax.numpy.asarray, jax.nn.sigmoid, jax.nn.softplus)
    forms = [error] + [lambda parameters: error(parameters, jax.lax.scan)] * (workload.ticks > 1)
    start = [jax.numpy.asarray(values) for values in workload.parameters]
    start = (start, [0 * values for values in start])

    def loop(form, steps):
        def step(state, _):
            changes = zip(state[1], jax.grad(form)(state[0]), workload.rules)
            velocities = [momentum * velocity - size * slope for velocity, slope, (size, momentum) in changes]
            return ([values + velocity for values, velocity in zip(state[0], velocities)], velocities), None

        return jax.jit(lambda state: jax.lax.scan(step, state, length=steps)[0])

    checked = float(error(loop(error, CHECKED_STEPS)(start)[0]))
    # Enough steps per call that calling from Python costs next to nothing.
    steps = int(np.clip(3e9 / workload.multiply_adds, 5, 5000))
    loops = [loop(form, steps) for form in forms]

    def time(run):
        return best_time(lambda count: [jax.block_until_ready(run(start)) for _ in range(count)]) / steps

    return lambda: (min(map(time, loops)), checked)


def torch_training(workload):
    """Eager, with fused SGD. At a constant step size its momentum equals the report's."""
    import torch

    error = error_of(workload, torch.tensor, torch.sigmoid, torch.nn.functional.softplus)
    parameters = [torch.tensor(values, requires_grad=True) for values in workload.parameters]
    groups = [
        {"params": [values for values, own in zip(parameters, workload.rules) if own == rule], "lr": rule[0], "momentum": rule[1]}
        for rule in set(workload.rules)
    ]
    optimizer = torch.optim.SGD(groups, fused=True)

    def train(steps):
        for _ in range(steps):
            optimizer.zero_grad()
            error(parameters).backward()
            optimizer.step()

    train(CHECKED_STEPS)
    checked = error(parameters).item()
    return lambda: (best_time(train), checked)


def onnx_model(workload, cases):
    """The workload's net for so many cases, in the form that runtimes are quickest at."""
    import onnx
    from onnx import helper, numpy_helper

    layers = len(workload.sizes) - 1
    nodes = []
    for layer in range(layers):
        nodes.append(helper.make_node("Gemm", [f"y{layer}", f"p{layer}", f"p{layers + layer}"], [f"x{layer}"]))
        nodes.append(helper.make_node("Sigmoid", [f"x{layer}"], [f"y{layer + 1}"]))
    ends = [[helper.make_tensor_value_info(f"y{i}", onnx.TensorProto.FLOAT, [cases, workload.sizes[i]])] for i in (0, layers)]
    weights = [numpy_helper.from_array(values, f"p{i}") for i, values in enumerate(workload.parameters)]
    graph = helper.make_graph(nodes, "net", *ends, weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def onnx_prediction(workload, cases, threads):
    """Microseconds per case, by the faster of a plain call and one with its input and output bound in advance."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    runtime = onnxruntime.InferenceSession(onnx_model(workload, cases), options)
    feed = {"y0": np.random.default_rng(1).random((cases, workload.sizes[0]), np.float32)}
    binding = runtime.io_binding()
    binding.bind_cpu_input("y0", feed["y0"])
    output = onnxruntime.OrtValue.ortvalue_from_shape_and_type([cases, workload.sizes[-1]], np.float32)
    binding.bind_ortvalue_output(f"y{len(workload.sizes) - 1}", output)

    def time(call):
        def repeat(count):
            for _ in range(count):
                call()

        return best_time(repeat) / cases

    return lambda: (min(time(lambda: runtime.run(None, feed)), time(lambda: runtime.run_with_iobinding(binding))), None)
