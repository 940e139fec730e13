#!/bin/sh
# CUDA reads this variable, so a real program would find only its own device.
echo "$1 model on $CUDA_VISIBLE_DEVICES"
