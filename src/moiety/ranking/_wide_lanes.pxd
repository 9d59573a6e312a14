include "_lanes.pxd"
