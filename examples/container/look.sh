#!/bin/sh
if [ -d /usr/lib ]; then has=a; else has=no; fi
echo "Job $1 runs in $(cat /etc/tiny), whose / has $has usr"
