"""The descriptions of ncnn, Caffe and Darknet, and Caffe's binary form."""

from opscope.formats.caffe import forms
from opscope.formats.darknet import reader as darknet
from opscope.formats.ncnn import reader as ncnn
from opscope.parsing.source import Source
from tests.formats import layer_list_samples as samples
from tests.formats.generated.caffe import caffemodel


def seeds():
    texts = [samples.NCNN, samples.DARKNET, samples.CAFFE, samples.CAFFE_PHASES]
    return [*(text.encode() for text in texts), caffemodel(samples.CAFFE_TRAINED)]


def run(data):
    readers = {b"7": ncnn.read, b"[": darknet.read, b"\n": forms.read_binary}
    readers.get(data[:1], forms.read_text)(Source("model", data, data.decode(errors="replace")))
