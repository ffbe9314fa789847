# The quick protocol on one small network. Every build tests the border already, so that baseline is left out.
format_version: 1
method: probe
models: [resnet18]
pretrained: true
size: 224
seed: 34
resamples: 1000
c_values: [0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
source_classifier: {enabled: true, model: null, from_scratch: false}
shortcut_baselines: false
balancing_gain: true
