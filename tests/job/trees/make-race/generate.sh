#!/bin/sh
# A slow schema compiler: one constant for each line.
sleep 2
sed 's/.*/const int &;/' "$1" > "$2.tmp" && mv "$2.tmp" "$2"
