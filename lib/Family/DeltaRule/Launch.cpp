// The launches of a chunked schedule, in order.

#include "Decode.h"
#include "Order.h"

using namespace mlir;
using namespace mlir::kernel;

void kernel::launchChunked(const DeltaProblem &p) {
  ScheduleBuilder &b = p.b;
  b.require(p.itemCount(DeltaPass::Main) <= 1 << 30,
            "{0} sequences are too many", p.sequences);
  auto launch = [&](DeltaPass pass) {
    p.counters ? launchWgmma(p, pass) : launchMmaSync(p, pass);
  };
  b.when(p.sequences > 0, [&] {
    if (p.order)
      b.when(p.isListed(), [&] { launchOrder(p); });
    b.when(p.slots > 0, [&] { launch(DeltaPass::Summarise); });
    launch(DeltaPass::Main);
    b.when(p.offersNarrow > 0,
           [&] { launchWgmma(p.alternative(), DeltaPass::Main); });
    b.when(p.isMixed(), [&] {
      auto open = DeltaTileAttr::get(b.getContext(), {}, {}, {}, {});
      launchDecode(p, completeDecodeTile(open, p, /*spread=*/false),
                   p.tile.shortLength);
    });
    if (!p.warmUp)
      return;
    Int mostWarmUp = select(p.isPlanned(), p.mostWarmUpIn(p.segmentOfOneIn(2)),
                            p.cut.mostWarmUp);
    b.when((p.slots > 0) & (mostWarmUp > 0), [&] { launch(DeltaPass::Redo); });
  });
}
