// RUN: sed '1,/^$/d' %s | kernel-lsp-server --lit-test | FileCheck %s

{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"rootPath": "", "capabilities": {}}}
// -----
{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": {
  "uri": "test:///a.mlir", "languageId": "mlir", "version": 1,
  "text": "func.func @f(%x: memref<8x8xf16>, %y: memref<8x8xf16>) {\nkernel.gemm ins(%x, %x : memref<8x8xf16>, memref<8x8xf16>) outs(%y : memref<8x8xf16>) {transpose_c}\nreturn\n}"}}}
// CHECK: "method": "textDocument/publishDiagnostics"
// CHECK: "message": "'kernel.gemm' op has the unknown attribute 'transpose_c'
// CHECK: "line": 1
// -----
{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": {
  "uri": "test:///b.mlir", "languageId": "mlir", "version": 1, "text": "tile."}}}
// -----
{"jsonrpc": "2.0", "id": 1, "method": "textDocument/completion", "params": {
  "textDocument": {"uri": "test:///b.mlir"}, "position": {"line": 0, "character": 5}}}
// CHECK: "id": 1
// CHECK: "label": "wgmma"
// -----
{"jsonrpc": "2.0", "id": 2, "method": "shutdown"}
// -----
{"jsonrpc": "2.0", "method": "exit"}
