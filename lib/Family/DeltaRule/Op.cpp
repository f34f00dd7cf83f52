#include "kernel-mlir/Dialect/Kernel/IR/Kernel.h"

using namespace mlir;
using namespace mlir::kernel;

SmallVector<OperandSpec, 0> DeltaRuleOp::getOperandSpecs() {
  Builder b(getContext());
  TypeList floats = floatTypes(getContext()), anyFloat = floats;
  anyFloat.push_back(b.getF64Type());
  TypeList indices = indexTypes(getContext());
  TypeList asQ{getQ().getType().getElementType()};
  int64_t heads = getHeads();
  Axis sequences = getCuSeqlens() ? Axis("sequences") : Axis(1);
  Axis boundaries(sequences.name, sequences.offset + 1);
  bool pooled = bool(getStateIndices());
  auto states = [&](Axis rows) -> SmallVector<Axis, 4> {
    return {std::move(rows), heads, "value_size", "key_size"};
  };

  SmallVector<OperandSpec, 0> specs;
  auto add = [&](MutableOperandRange operands, StringRef name,
                 ArrayRef<Axis> axes, const TypeList &types,
                 bool isUpdated = false, OpOperand *mayAlias = nullptr) {
    for (OpOperand &operand : operands)
      specs.push_back({&operand, name.str(), SmallVector<Axis, 4>(axes), types,
                       isUpdated, mayAlias});
  };
  add(getQMutable(), "q", {"tokens", "q_heads", "key_size"},
      {b.getF16Type(), b.getBF16Type()});
  add(getKMutable(), "k", {"tokens", "k_heads", "key_size"}, asQ);
  add(getVMutable(), "v", {"tokens", "v_heads", "value_size"}, asQ);
  SmallVector<Axis, 3> gates{"tokens", heads};
  if (hasColumnGates())
    gates.emplace_back("key_size");
  add(getGMutable(), "g", gates, floats);
  if (getG() && getGate() != Gate::Linear)
    specs.back().role = getGate() == Gate::Log ? "log_g" : "raw_g";
  add(getBetaMutable(), "beta", {"tokens", heads}, floats);
  add(getALogMutable(), "a_log", {heads}, anyFloat);
  add(getDtBiasMutable(), "dt_bias", ArrayRef(gates).drop_front(), anyFloat);
  add(getCuSeqlensMutable(), "cu_seqlens", {boundaries}, indices);
  SmallVector<Axis, 2> slots{sequences};
  if (getAcceptedTokens())
    slots.push_back("steps");
  add(getStateIndicesMutable(), "state_indices", slots, indices);
  add(getAcceptedTokensMutable(), "accepted_tokens", {sequences}, indices);
  add(getFinalIndicesMutable(), "final_indices", {sequences}, indices);
  add(getInitialStateMutable(), "initial_state",
      states(pooled ? "initial_slots" : sequences), floats, false,
      getFinalState() ? &getFinalStateMutable()[0] : nullptr);
  add(getHasInitialStateMutable(), "has_initial_state", {sequences},
      {b.getI8Type()});
  add(getCheckpointStartsMutable(), "checkpoint_starts", {boundaries}, indices);
  add(getCheckpointIndicesMutable(), "checkpoint_indices",
      {"checkpoint_entries"}, indices);
  add(getOutputMutable(), "output", {"tokens", heads, "value_size"}, asQ);
  add(getFinalStateMutable(), "final_state",
      states(pooled ? "final_slots" : sequences), floats,
      pooled || (getKeepEmpty() && !getInitialState()));
  add(getCheckpointsMutable(), "checkpoints", states("checkpoints"), floats,
      true);
  return specs;
}

static LogicalResult verifyHeads(DeltaRuleOp op) {
  SmallVector<int64_t, 3> heads;
  for (auto [name, type] : {std::pair("q", op.getQ().getType()),
                            std::pair("k", op.getK().getType()),
                            std::pair("v", op.getV().getType())}) {
    if (type.getRank() != 3 || type.getDimSize(1) < 1 || type.isDynamicDim(2))
      return op.emitOpError()
             << name << " is " << type
             << "; its shape must be [tokens, heads, size], with a static size "
                "and a static, positive number of heads";
    int64_t size = type.getDimSize(2);
    if (size < 32 || size > 256 || size % 32)
      return op.emitOpError() << name << " has head size " << size
                              << "; it must be a multiple of 32 up to 256";
    heads.push_back(type.getDimSize(1));
  }
  int64_t q = heads[0], k = heads[1], v = heads[2];
  if ((k == v && q % k == 0) || (q == k && v % k == 0))
    return success();
  return op.emitOpError("q, k and v have ")
         << q << ", " << k << " and " << v
         << " heads; either k's must equal v's and divide q's, or equal q's "
            "and divide v's";
}

static LogicalResult verifyOptions(DeltaRuleOp op) {
  bool isRaw = op.getGate() == Gate::Raw;
  if (isRaw && !(op.getG() && op.getALog() && op.getDtBias()))
    return op.emitOpError("has gate = raw, which needs g, a_log and dt_bias");
  if (!isRaw && (op.getALog() || op.getDtBias()))
    return op.emitOpError("has a_log or dt_bias, which need gate = raw");
  if (std::optional<APFloat> bound = op.getLowerBound()) {
    if (!isRaw)
      return op.emitOpError("has lower_bound, but not gate = raw");
    if (!bound->isFinite() || bound->convertToFloat() > 0)
      return op.emitOpError("has lower_bound ")
             << op.getLowerBoundAttr() << "; it must be finite and at most 0";
  }
  if (op.getBetaSigmoid() && !op.getBeta())
    return op.emitOpError("has beta_sigmoid, but no beta");
  if (op.getHasInitialState() && !op.getInitialState())
    return op.emitOpError("has has_initial_state, but no initial_state");

  int64_t every = op.getCheckpointEvery();
  if (every < 0 || every % 64)
    return op.emitOpError("has checkpoint_every ")
           << every << "; it must be a multiple of 64, and not negative";
  for (auto [name, isGiven] :
       {std::pair("checkpoints", bool(op.getCheckpointPool())),
        std::pair("checkpoint_starts", bool(op.getCheckpointStarts()))})
    if (isGiven != (every > 0))
      return op.emitOpError("needs all of checkpoints, checkpoint_starts and a "
                            "positive checkpoint_every, or none of them: ")
             << name << " must be " << (isGiven ? "absent" : "given")
             << ", as checkpoint_every is " << every;
  return success();
}

static LogicalResult verifyIndices(DeltaRuleOp op) {
  bool isPooled = bool(op.getStateIndices());
  if (op.getAcceptedTokens() && !(isPooled && op.getInitialState()))
    return op.emitOpError(
        "has accepted_tokens, which needs state_indices and initial_state");
  if (op.getFinalIndices() && !(isPooled && op.getFinalState()))
    return op.emitOpError(
        "has final_indices, which needs state_indices and final_state");
  if (op.getAcceptedTokens() && op.getFinalIndices())
    return op.emitOpError("has both accepted_tokens and final_indices; with "
                          "speculation, state_indices holds every slot");
  if (op.getCheckpointIndices() && !op.getCheckpointPool())
    return op.emitOpError("has checkpoint_indices, which needs checkpoints");
  if (op.getPadIndexAttr() && !isPooled)
    return op.emitOpError("has pad_index, which needs state_indices");
  return success();
}

LogicalResult DeltaRuleOp::verify() {
  return success(
      succeeded(verifyHeads(*this)) && succeeded(verifyOptions(*this)) &&
      succeeded(verifyIndices(*this)) && succeeded(verifyOperands(*this)));
}
