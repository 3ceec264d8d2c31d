"""OpenVINO's operation sets, and the layers of its IR before version 10."""
