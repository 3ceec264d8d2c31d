"""Small descriptions in ncnn, Caffe and Darknet."""

NCNN = """7767517
6 7
Input data 0 1 data 0=7 1=5 2=1
Convolution stem/conv 1 1 data a 0=3 1=1 5=1 6=3 9=1
Split fork 1 2 a b c
BinaryOp add 2 1 b c d 0=0
Pooling pool 1 1 d e 1=2 2=2
InnerProduct fc 1 1 e out 0=2 2=72
"""

DARKNET = """[net]
batch=64
width=8
height=6
channels=1

[convolutional]
batch_normalize=1
filters=2
size=3
pad=1
activation=leaky

[maxpool]
size=2
stride=1

[route]
layers = -1, 0

[route]
layers=-1
groups=2
group_id=1

[conv]
filters=6
stride=2 # halves it

[yolo]
mask=0
classes=1
"""

CAFFE = """name: "small"
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: 2 dim: 1 dim: 5 dim: 5 } } }
layer {
  name: "stem/conv" type: "Convolution" bottom: "data" top: "x"
  convolution_param { num_output: 2 kernel_size: 1 }
}
layer { name: "relu" type: "ReLU" bottom: "x" top: "x" }
layer { name: "pool" type: "Pooling" bottom: "x" top: "pool" pooling_param { kernel_size: 2 stride: 2 } }
layer {
  name: "fc" type: "InnerProduct" bottom: "pool" top: "fc"
  inner_product_param { num_output: 10 bias_term: false }
}
"""

_KERNEL = "blobs { shape { dim: [2, 1, 1, 1] } data: [1, 2] } blobs { shape { dim: 2 } data: [3, 4] }"
_MATRIX = f"blobs {{ num: 1 channels: 1 height: 10 width: 18 data: {list(range(180))} }}"
CAFFE_TRAINED = CAFFE.replace("convolution_param", f"{_KERNEL} convolution_param").replace(
    "inner_product_param", f"{_MATRIX} inner_product_param"
)

CAFFE_PHASES = """layers {
  name: "source" type: DATA top: "data" top: "label" include { phase: TEST } data_param { batch_size: 5 }
}
layers {
  name: "source" type: DATA top: "data" top: "label" include { phase: TRAIN } data_param { batch_size: 64 }
}
layers {
  name: "a" type: INNER_PRODUCT bottom: "data" top: "a" param: "w" param: "b"
  inner_product_param { num_output: 3 }
}
layers {
  name: "b" type: INNER_PRODUCT bottom: "data" top: "b" param: "w" param: "b"
  inner_product_param { num_output: 3 }
}
layers { name: "loss" type: CONTRASTIVE_LOSS bottom: "a" bottom: "b" bottom: "label" top: "loss" }
"""

# The form of 2014, in which every blob has four axes.
CAFFE_V1_TRAINED = """input: "data" input_dim: [1, 1, 2, 2]
layers { name: "conv" type: CONVOLUTION bottom: "data" top: "conv"
  convolution_param { num_output: 2 kernel_size: 2 }
  blobs { num: 2 channels: 1 height: 2 width: 2 data: [1, 2, 3, 4, 5, 6, 7, 8] }
  blobs { num: 1 channels: 1 height: 1 width: 2 data: [9, 10] } }
layers { name: "relu" type: RELU bottom: "conv" top: "conv" }
layers { name: "fc" type: INNER_PRODUCT bottom: "conv" top: "fc" inner_product_param { num_output: 3 }
  blobs { num: 1 channels: 1 height: 3 width: 2 data: [1, 2, 3, 4, 5, 6] }
  blobs { num: 1 channels: 1 height: 1 width: 3 data: [7, 8, 9] } }
"""

NCNN_INT8 = """7767517
4 4
Input in 0 1 in 0=1 1=1 2=2
Convolution conv 1 1 in a 0=2 1=1 6=4 8=102
ConvolutionDepthWise each 1 1 a b 0=2 1=1 6=2 7=2 8=1
InnerProduct fc 1 1 b out 0=2 2=4 8=2
"""
