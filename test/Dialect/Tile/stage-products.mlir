// RUN: sed s/TARGET/sm_90a/ %s | kernel-opt --tile-stage-products=stages=4 | FileCheck %s --check-prefix=HOPPER
// RUN: sed s/TARGET/sm_80/ %s | kernel-opt --tile-stage-products | FileCheck %s --check-prefix=AMPERE
// RUN: sed s/TARGET/sm_75/ %s | kernel-opt --tile-stage-products | FileCheck %s --check-prefix=PLAIN
// RUN: sed s/TARGET/sm_80/ %s | kernel-opt --tile-stage-products=stages=1 | FileCheck %s --check-prefix=PLAIN
// RUN: sed -e s/TARGET/sm_80/ -e 's|// WRITES||' %s | kernel-opt --tile-stage-products | FileCheck %s --check-prefix=PLAIN
// RUN: sed s/TARGET/sm_90a/ %s | kernel-opt --tile-stage-products | kernel-opt --tile-to-nvvm 2>/dev/null | FileCheck %s --check-prefix=NVVM
// RUN: sed s/TARGET/sm_80/ %s | not kernel-opt --tile-stage-products=stages=0 2>&1 | FileCheck %s --check-prefix=WRONG

!address = tensor<64x64xi64>
!operand = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// HOPPER: tile.alloc {swizzle = 128 : i64} : !tile.shared<4x64x64xf16>
// HOPPER: scf.for
// HOPPER: tile.copy %
// HOPPER: scf.for
// HOPPER-NEXT: tile.copy_wait 2
// HOPPER-NEXT: tile.proxy_fence
// HOPPER-NEXT: tile.barrier
// HOPPER-NOT: tile.load
// HOPPER: tile.view {{.*}} {transposed}
// HOPPER-NEXT: tile.wgmma %
// HOPPER: tile.wgmma_wait 1
// HOPPER: tile.copy %
// HOPPER: tile.copy_commit
// HOPPER: tile.wgmma_wait 0 (

// AMPERE: tile.copy_wait 1
// AMPERE-NEXT: tile.barrier
// AMPERE: tile.copy %
// AMPERE: tile.read
// AMPERE: tile.mma

// PLAIN-NOT: tile.copy
// PLAIN: tile.load
// PLAIN: tile.write
// PLAIN: tile.read
// PLAIN: tile.mma

// NVVM: nvvm.cp.async.wait.group 1
// WRONG: error: stages is 0; it must be from 1 to 32
tile.kernel @gram attributes {target = "TARGET", warps = 4} {
^bb0(%base: i64, %count: i32):
  %aligned = tile.multiple_of %base, 16 : i64
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant dense<2> : !address
  %step = arith.constant dense<8192> : !address
  %nothing = arith.constant dense<0.0> : !sum
  %line = tile.iota 0 : tensor<4096xi32>
  %square = tile.reshape %line : tensor<4096xi32> -> tensor<64x64xi32>
  %wide = arith.extsi %square : tensor<64x64xi32> to !address
  %offsets = arith.muli %wide, %two : !address
  %bases = tile.broadcast %aligned : i64 -> !address
  %first = arith.addi %bases, %offsets : !address
  %last:2 = scf.for %k = %zero to %count step %one iter_args(%at = %first, %sum = %nothing) -> (!address, !sum) : i32 {
    %x = tile.load %at : !address -> !operand
    %turned = tile.transpose %x [1, 0] : !operand -> !operand
    %more = tile.mma %x, %turned, %sum : !operand, !operand, !sum
    // WRITES tile.store %k, %base : i32, i64
    %next = arith.addi %at, %step : !address
    scf.yield %next, %more : !address, !sum
  }
  %result = arith.truncf %last#1 : !sum to !operand
  tile.store %result, %first : !operand, !address
}
