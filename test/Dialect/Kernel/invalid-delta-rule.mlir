// RUN: kernel-opt %s --split-input-file --verify-diagnostics

func.func @rank(%q: memref<9x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{its shape must be [tokens, heads, size]}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @dynamic_heads(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x?x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{a static, positive number of heads}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x?x64xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @head_size(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x48xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{v has head size 48; it must be a multiple of 32 up to 256}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x48xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @grouping(%q: memref<9x3x32xf16>, %k: memref<9x3x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{q, k and v have 3, 3 and 2 heads}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x3x32xf16>, memref<9x3x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @f32(%q: memref<9x1x32xf32>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{q has element type 'f32'; it must be one of 'f16', 'bf16'}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf32>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @types_differ(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xbf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{v has element type 'bf16'; it must be 'f16'}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xbf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

// expected-note @+1 {{key_size comes from q}}
func.func @key_sizes(%q: memref<9x1x32xf16>, %k: memref<9x1x64xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{dimension 2 of k is 64; it must be key_size = 32}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x64xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @output_heads(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x1x64xf16>) {
  // expected-error @+1 {{dimension 1 of output is 1; it must be 2}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x1x64xf16>)
  return
}

// -----

// expected-note @+1 {{tokens comes from q}}
func.func @beta_tokens(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %beta: memref<8x2xf32>) {
  // expected-error @+1 {{dimension 0 of beta is 8; it must be tokens = 9}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      beta(%beta : memref<8x2xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @unknown_gate(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{gate must be linear, log or raw}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>) gate = exp
      outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @raw_alone(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %g: memref<9x2xf32>) {
  // expected-error @+1 {{has gate = raw, which needs g, a_log and dt_bias}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>) gate = raw
      g(%g : memref<9x2xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @a_log_alone(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %a_log: memref<2xf32>) {
  // expected-error @+1 {{has a_log or dt_bias, which need gate = raw}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      a_log(%a_log : memref<2xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @sigmoid_alone(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{has beta_sigmoid, but no beta}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>) {beta_sigmoid}
  return
}

// -----

func.func @flags_alone(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %has_initial_state: memref<1xi8>) {
  // expected-error @+1 {{has has_initial_state, but no initial_state}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      has_initial_state(%has_initial_state : memref<1xi8>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @float_lengths(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %cu_seqlens: memref<2xf32>) {
  // expected-error @+1 {{cu_seqlens has element type 'f32'}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      cu_seqlens(%cu_seqlens : memref<2xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @no_boundaries(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %cu_seqlens: memref<0xi32>) {
  // expected-error @+1 {{dimension 0 of cu_seqlens is 0; it must be sequences + 1}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      cu_seqlens(%cu_seqlens : memref<0xi32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @one_sequence(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %final_state: memref<2x2x64x32xf32>) {
  // expected-error @+1 {{dimension 0 of final_state is 2; it must be 1}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>) final_state(%final_state : memref<2x2x64x32xf32>)
  return
}

// -----

// expected-note @+1 {{sequences comes from cu_seqlens}}
func.func @state_count(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %cu_seqlens: memref<3xi32>, %initial_state: memref<1x2x64x32xf32>) {
  // expected-error @+1 {{dimension 0 of initial_state is 1; it must be sequences = 2}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      cu_seqlens(%cu_seqlens : memref<3xi32>) initial_state(%initial_state : memref<1x2x64x32xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

// expected-note @+1 {{value_size comes from v}}
func.func @state_order(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %initial_state: memref<1x2x32x64xf32>) {
  // expected-error @+1 {{dimension 2 of initial_state is 32; it must be value_size = 64}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      initial_state(%initial_state : memref<1x2x32x64xf32>) outs(%output : memref<9x2x64xf16>)
  return
}

// -----

func.func @interval(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>) {
  // expected-error @+1 {{has checkpoint_every 100; it must be a multiple of 64}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>) {checkpoint_every = 100}
  return
}

// -----

func.func @checkpoints_alone(%q: memref<9x1x32xf16>, %k: memref<9x1x32xf16>, %v: memref<9x2x64xf16>, %output: memref<9x2x64xf16>, %checkpoints: memref<1x2x64x32xf32>) {
  // expected-error @+1 {{needs all of checkpoints, checkpoint_starts and a positive checkpoint_every}}
  kernel.delta_rule ins(%q, %k, %v : memref<9x1x32xf16>, memref<9x1x32xf16>, memref<9x2x64xf16>)
      outs(%output : memref<9x2x64xf16>) checkpoints(%checkpoints : memref<1x2x64x32xf32>)
  return
}

// -----

!x = memref<9x1x32xf16>
func.func @accepted_alone(%x: !x, %output: !x, %i: memref<1xi32>) {
  // expected-error @+1 {{has accepted_tokens, which needs state_indices and initial_state}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) accepted_tokens(%i : memref<1xi32>) outs(%output : !x)
  return
}

// -----

!x = memref<9x1x32xf16>
func.func @final_indices_alone(%x: !x, %output: !x, %i: memref<1xi32>) {
  // expected-error @+1 {{has final_indices, which needs state_indices and final_state}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) final_indices(%i : memref<1xi32>) outs(%output : !x)
  return
}

// -----

!x = memref<9x1x32xf16>
func.func @checkpoint_indices_alone(%x: !x, %output: !x, %i: memref<1xi32>) {
  // expected-error @+1 {{has checkpoint_indices, which needs checkpoints}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) checkpoint_indices(%i : memref<1xi32>) outs(%output : !x)
  return
}

// -----

!x = memref<9x1x32xf16>
func.func @pad_index_alone(%x: !x, %output: !x, %i: memref<1xi32>) {
  // expected-error @+1 {{has pad_index, which needs state_indices}}
  kernel.delta_rule ins(%x, %x, %x : !x, !x, !x) outs(%output : !x) {pad_index = 0}
  return
}
