"""The layers of Caffe, and of its best-known forks."""
