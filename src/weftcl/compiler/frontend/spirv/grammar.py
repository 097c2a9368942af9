"""The numbers that the SPIR-V specification gives to what we read. Names lack their `Op`."""


def numbered(runs: dict[int, str]) -> dict[int, str]:
    """Each run has names with consecutive numbers, from its key on."""
    return {
        number: name
        for first, names in runs.items()
        for number, name in enumerate(names.split(), first)
    }


OPCODES = numbered(
    {
        0: "Nop Undef SourceContinued Source SourceExtension Name MemberName String Line",
        10: "Extension ExtInstImport ExtInst",
        14: "MemoryModel EntryPoint ExecutionMode Capability",
        19: "TypeVoid TypeBool TypeInt TypeFloat TypeVector",
        25: "TypeImage TypeSampler TypeSampledImage TypeArray",
        30: "TypeStruct TypeOpaque TypePointer TypeFunction TypeEvent",
        39: "TypeForwardPointer",
        41: "ConstantTrue ConstantFalse Constant ConstantComposite ConstantSampler ConstantNull",
        48: "SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantComposite SpecConstantOp",
        54: "Function FunctionParameter FunctionEnd FunctionCall",
        59: "Variable",
        61: "Load Store CopyMemory CopyMemorySized AccessChain InBoundsAccessChain PtrAccessChain",
        69: """GenericPtrMemSemantics InBoundsPtrAccessChain Decorate MemberDecorate
            DecorationGroup GroupDecorate GroupMemberDecorate""",
        77: """VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct
            CompositeExtract CompositeInsert CopyObject""",
        86: "SampledImage",
        88: "ImageSampleExplicitLod",
        98: """ImageRead ImageWrite Image ImageQueryFormat ImageQueryOrder ImageQuerySizeLod
            ImageQuerySize""",
        109: "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert",
        117: """ConvertPtrToU SatConvertSToU SatConvertUToS ConvertUToPtr PtrCastToGeneric
            GenericCastToPtr GenericCastToPtrExplicit Bitcast""",
        126: """SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem SMod FRem
            FMod VectorTimesScalar""",
        148: "Dot IAddCarry ISubBorrow UMulExtended SMulExtended",
        154: """Any All IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater Ordered Unordered
            LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual
            UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
            ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual
            FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual
            FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual""",
        194: """ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor
            BitwiseAnd Not BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount""",
        224: "ControlBarrier MemoryBarrier",
        227: """AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange
            AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub
            AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor""",
        245: "Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch",
        253: "Return ReturnValue Unreachable LifetimeStart LifetimeStop",
        259: """GroupAsyncCopy GroupWaitEvents GroupAll GroupAny GroupBroadcast GroupIAdd GroupFAdd
            GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax GroupSMax""",
        317: "NoLine AtomicFlagTestAndSet AtomicFlagClear",
        321: "SizeOf",
        330: """ModuleProcessed ExecutionModeId DecorateId GroupNonUniformElect GroupNonUniformAll
            GroupNonUniformAny GroupNonUniformAllEqual GroupNonUniformBroadcast
            GroupNonUniformBroadcastFirst GroupNonUniformBallot GroupNonUniformInverseBallot
            GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount
            GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB GroupNonUniformShuffle
            GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
            GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul
            GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin GroupNonUniformSMax
            GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd
            GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd
            GroupNonUniformLogicalOr GroupNonUniformLogicalXor""",
        400: "CopyLogical PtrEqual PtrNotEqual PtrDiff",
        4431: "GroupNonUniformRotateKHR",
        4433: "ExtInstWithForwardRefsKHR",
        4450: "SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat",
        5056: "ReadClockKHR",
        5571: """SubgroupShuffleINTEL SubgroupShuffleDownINTEL SubgroupShuffleUpINTEL
            SubgroupShuffleXorINTEL SubgroupBlockReadINTEL SubgroupBlockWriteINTEL
            SubgroupImageBlockReadINTEL SubgroupImageBlockWriteINTEL""",
        5614: "AtomicFMinEXT AtomicFMaxEXT",
        5630: "AssumeTrueKHR ExpectKHR DecorateString MemberDecorateString",
        5887: "LoopControlINTEL",
        5911: "AliasDomainDeclINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL",
        6035: "AtomicFAddEXT",
        6401: """GroupIMulKHR GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR
            GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR""",
    }
)
OPCODE_OF = {name: number for number, name in OPCODES.items()}

DECORATIONS = numbered(
    {
        1: "SpecId",
        10: "CPacked BuiltIn",
        19: "Restrict Aliased Volatile Constant",
        28: "SaturatedConversion",
        38: "FuncParamAttr FPRoundingMode FPFastMathMode LinkageAttributes",
        44: "Alignment",
        4469: "NoSignedWrap NoUnsignedWrap",
    }
)
"""Those that we heed. The others of a kernel's module only help to optimize."""
PARAMETER_ATTRIBUTES = numbered({0: "Zext Sext ByVal Sret NoAlias NoCapture NoWrite NoReadWrite"})
LINKAGES = numbered({0: "Export Import LinkOnceODR"})
ROUNDINGS = numbered({0: "rte rtz rtp rtn"})
SCOPES = numbered({0: "CrossDevice Device Workgroup Subgroup Invocation"})
EXECUTION_MODES = numbered(
    {
        17: "LocalSize LocalSizeHint",
        30: "VecTypeHint",
        33: "Initializer Finalizer SubgroupSize",
        38: "LocalSizeId LocalSizeHintId",
    }
)
STORAGE_CLASSES = numbered(
    {0: "UniformConstant Input", 4: "Workgroup CrossWorkgroup Private Function Generic"}
)

REFUSED_CAPABILITIES = numbered(
    {
        15: "ImageMipmap",
        17: "Pipes",
        19: "DeviceEnqueue",
        59: "NamedBarrier PipeStorage",
        68: "GroupNonUniformQuad",
        4464: "DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE",
        4468: "RoundingModeRTZ",
        4473: "UntypedPointersKHR",
        5116: "BFloat16TypeKHR",
        5603: "FunctionPointersINTEL IndirectReferencesINTEL",
        5606: "AsmINTEL",
        5617: "VectorComputeINTEL",
        5619: "VectorAnyINTEL",
        5817: "VariableLengthArrayINTEL",
        5844: "ArbitraryPrecisionIntegersINTEL",
        6022: "CooperativeMatrixKHR",
        6089: "LongCompositesINTEL",
        6115: "BFloat16ConversionINTEL",
        6141: "SplitBarrierINTEL",
    }
)
"""The likely ones, so that an error can name them."""
HINT_CAPABILITIES = numbered(
    {
        5824: "FPGAMemoryAttributesINTEL",
        5886: "UnstructuredLoopControlsINTEL",
        5888: "FPGALoopControlsINTEL",
        5892: "KernelAttributesINTEL",
        5897: "FPGAKernelAttributesINTEL",
        5939: "RuntimeAlignedAttributeINTEL",
        6114: "DebugInfoModuleINTEL",
        6146: "GlobalVariableDecorationsINTEL",
        6187: "GlobalVariableHostAccessINTEL",
        6189: "GlobalVariableFPGADecorationsINTEL",
        6441: "CacheControlsINTEL",
        6460: "RegisterLimitsINTEL",
    }
)
"""These add nothing but debug information, and hints that change no result.

DPC++ uses them whatever the device offers, for `device_global` and for attributes on loops.
"""
