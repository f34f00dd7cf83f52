kernel_library(KernelFromLinalg
  SOURCES
    Contractions.cpp
    Doubles.cpp
    Epilogues.cpp
    Extents.cpp
    LegalizeTensors.cpp
    LinalgToKernel.cpp
    LinalgToPlain.cpp
    MergeRows.cpp
    Normalize.cpp
    Reshapes.cpp
    RowWork.cpp
    Sums.cpp
    Views.cpp
  LINK KernelTransforms MLIRAffineUtils MLIRLinalgTransforms MLIRMathTransforms
    MLIRTensorTransforms MLIRTransforms)
