"""Every module here is a hook. Its `install(module)` is called once the script has imported torch,
or the module that `TRIGGERS` names."""

TRIGGERS = {
    "compiler": "torch._dynamo.trace_rules",
    "engine": "sprat.torch.training._watched",
    "keras": "keras.src.callbacks.callback_list",
    "package_loader": "sprat.torch.loader._loader",
    "rerun": "multiprocessing.spawn",
}
