// RUN: kernel-opt %s --split-input-file --verify-diagnostics

tile.kernel @shapes attributes {target = "sm_80", warps = 1} {
  %a = tile.iota 0 : tensor<4xi32>
  %b = tile.iota 0 : tensor<8xi32>
  // expected-error @+1 {{has tiles of shapes [4] and [8]}}
  tile.print "" (%a, %b : tensor<4xi32>, tensor<8xi32>)
}

// -----

tile.kernel @cut_short attributes {target = "sm_80", warps = 1} {
  %true = arith.constant true
  // expected-error @+1 {{has a message with a zero byte}}
  tile.assert %true, "a\00b" : i1
}

// -----

func.func @host() {
  // expected-error @+1 {{must be inside a tile.kernel}}
  tile.print "hello"
  return
}
