// RUN: kernel-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown target 'sm_70'}}
tile.kernel @target attributes {target = "sm_70", warps = 4} {
^bb0:
}

// -----

// expected-error @+1 {{has a cluster, which needs sm_90a}}
tile.kernel @cluster attributes {target = "sm_80", warps = 4, cluster = 2} {
^bb0:
}

// -----

// expected-error @+1 {{wants 96 warps on a multiprocessor; the limit is 64}}
tile.kernel @crowded attributes {target = "sm_90a", warps = 32, blocks = 3} {
^bb0:
}

// -----

// expected-error @+1 {{whose maximum value is 32}}
tile.kernel @too_many_warps attributes {target = "sm_90a", warps = 33} {
^bb0:
}

// -----

// expected-error @+1 {{takes i32, i64, f32 and tensor maps, not 'f16'}}
tile.kernel @argument attributes {target = "sm_90a", warps = 4} {
^bb0(%x: f16):
}

// -----

tile.kernel @foreign_op attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{cannot be in a tile.kernel}}
  %0 = memref.alloc() : memref<4xf32>
}

// -----

tile.kernel @index attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has type 'index', which a kernel cannot hold}}
  %0 = arith.constant 0 : index
}

// -----

tile.kernel @huge_tile attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{a tile has rank 1 to 4, static extents and 1 to 2048 elements a thread}}
  %0 = tile.iota 0 : tensor<1024x1024xi32>
}

// -----

tile.kernel @encoding attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has an encoding that is no #tile.layout}}
  %0 = tile.iota 0 : tensor<32xi32, "other">
}

// -----

tile.kernel @chosen_pipe attributes {target = "sm_90a", warps = 4} {
  %pipe = tile.pipe 2
  %true = arith.constant true
  // expected-error @+1 {{cannot carry '!tile.pipe'}}
  %0 = arith.select %true, %pipe, %pipe : !tile.pipe
}

// -----

tile.kernel @looped_pipe attributes {target = "sm_90a", warps = 4} {
^bb0(%n: i32):
  %pipe = tile.pipe 2
  %true = arith.constant true
  // expected-error @+1 {{cannot carry '!tile.pipe'}}
  scf.while (%same = %pipe) : (!tile.pipe) -> () {
    tile.wait %same[%n]
    scf.condition(%true)
  } do {
    scf.yield %pipe : !tile.pipe
  }
}

// -----

tile.kernel @role_argument attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{takes one i32, the team's number}}
  tile.role attributes {warps = 1} {
  ^bb0:
  }
}

// -----

tile.kernel @odd_registers attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{has 100 registers; give a multiple of 8 from 24 to 256}}
  tile.role attributes {warps = 4, registers = 100} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @some_registers attributes {target = "sm_90a", warps = 8} {
  tile.role attributes {warps = 4, registers = 40} {
  ^bb0(%team: i32):
  }
  // expected-error @+1 {{must all have `registers`, or none}}
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @role_warps attributes {target = "sm_90a", warps = 4} {
  // expected-error @+1 {{and its neighbours take 6 warps; the block has 4}}
  tile.role attributes {warps = 2, teams = 3} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @role_registers attributes {target = "sm_90a", warps = 12} {
  // expected-error @+1 {{and its neighbours take 98304 registers; the block has 64512}}
  tile.role attributes {warps = 4, teams = 3, registers = 256} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @shared_tile attributes {target = "sm_90a", warps = 4} {
  %0 = tile.iota 0 : tensor<128xi32>
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
    // expected-error @+1 {{uses a tile from outside its role}}
    %1 = arith.addi %0, %0 : tensor<128xi32>
  }
}

// -----

tile.kernel @early_role attributes {target = "sm_89", warps = 4} {
  // expected-error @+1 {{needs sm_90a, and the target is sm_89}}
  tile.role attributes {warps = 4, registers = 64} {
  ^bb0(%team: i32):
  }
}

// -----

tile.kernel @early_role_with_a_pipe attributes {target = "sm_89", warps = 4} {
  %all = tile.alloc : !tile.shared<2x8xf32>
  %pipe = tile.pipe 2 (%all : !tile.shared<2x8xf32>)
  // expected-error @+1 {{needs sm_90a, and the target is sm_89}}
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
    tile.wait %pipe[%team]
  }
}

// -----

tile.kernel @pipe_of_view attributes {target = "sm_90a", warps = 4} {
  %zero = arith.constant 0 : i32
  %all = tile.alloc : !tile.shared<2x8xf32>
  %part = tile.view %all[%zero, %zero] : !tile.shared<2x8xf32> -> !tile.shared<2x4xf32>
  // expected-error @+1 {{guards whole allocations, not views}}
  %0 = tile.pipe 2 (%part : !tile.shared<2x4xf32>)
}

// -----

tile.kernel @pipe_depth attributes {target = "sm_90a", warps = 4} {
  %all = tile.alloc : !tile.shared<2x8xf32>
  // expected-error @+1 {{has depth 3 but guards}}
  %0 = tile.pipe 3 (%all : !tile.shared<2x8xf32>)
}

// -----

tile.kernel @partial_cluster_barrier attributes {target = "sm_90a", warps = 4} {
  tile.role attributes {warps = 4} {
  ^bb0(%team: i32):
    // expected-error @+1 {{needs the whole block, so it cannot be in a role}}
    tile.cluster_barrier
  }
}

// -----

tile.kernel @shares attributes {target = "sm_90a", warps = 4, cluster = 4} {
  %x = arith.constant dense<1.0> : tensor<64x8xf32>
  // expected-error @+1 {{has 2 operands in a cluster of 4}}
  %sum = tile.cluster_sum %x, %x : tensor<64x8xf32>
}

// -----

tile.kernel @conditional_sum attributes {target = "sm_90a", warps = 4, cluster = 2} {
  %x = arith.constant dense<1.0> : tensor<64x8xf32>
  %true = arith.constant true
  scf.if %true {
    // expected-error @+1 {{expects parent op to be one of}}
    %sum = tile.cluster_sum %x, %x : tensor<64x8xf32>
  }
}

// -----

tile.kernel @early_cluster_barrier attributes {target = "sm_80", warps = 4} {
  // expected-error @+1 {{needs sm_90a, and the target is sm_80}}
  tile.cluster_barrier
}

// -----

tile.kernel @early_proxy_fence attributes {target = "sm_80", warps = 4} {
  // expected-error @+1 {{needs sm_90a, and the target is sm_80}}
  tile.proxy_fence
}

// -----

tile.kernel @early_tma_store_wait attributes {target = "sm_80", warps = 4} {
  // expected-error @+1 {{needs sm_90a, and the target is sm_80}}
  tile.tma_store_wait
}

// -----

tile.kernel @early_wgmma_wait attributes {target = "sm_80", warps = 4} {
  // expected-error @+1 {{needs sm_90a, and the target is sm_80}}
  tile.wgmma_wait 0
}

// -----

func.func @outside() {
  // expected-error @+1 {{must be inside a tile.kernel}}
  tile.proxy_fence
  return
}

// -----

// expected-error @+1 {{use ASCII letters, digits and underscores}}
tile.kernel @"a\0A.entry b" attributes {target = "sm_90a", warps = 4} {
^bb0:
}
