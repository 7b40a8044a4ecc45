/* A name is listed only if HIP's counterpart means the same and takes the same arguments, apart
 * from the differences that calls.c handles. So cuMemcpy() is absent, although hipMemcpy()
 * exists. */
#include "rewrite/hipify/table.h"

const struct header_name hipify_headers[] = {
    {"cuda.h", "<hip/hip_runtime.h>", false},
    {"cuda_runtime.h", "<hip/hip_runtime.h>", false},
    {"device_functions.h", "<hip/hip_runtime.h>", true},
    {"device_launch_parameters.h", "<hip/hip_runtime.h>", false},
    {"cuda_runtime_api.h", "<hip/hip_runtime_api.h>", false},
    {"cuda_profiler_api.h", "<hip/hip_runtime_api.h>", false},
    {"driver_types.h", "<hip/hip_runtime_api.h>", true},
    {"cuda_fp16.h", "<hip/hip_fp16.h>", false},
    {"cuda_bf16.h", "<hip/hip_bf16.h>", false},
    {"cooperative_groups.h", "<hip/hip_cooperative_groups.h>", false},
    {"cuComplex.h", "<hip/hip_complex.h>", false},
    {"math_constants.h", "<hip/hip_math_constants.h>", true},
    {"vector_types.h", "<hip/hip_vector_types.h>", true},
    {"vector_functions.h", "<hip/hip_vector_types.h>", true},
    {"nvrtc.h", "<hip/hiprtc.h>", false},
    {0},
};

const struct family hipify_families[] = {
    /* The runtime. */
    {"cuda", "hip",
     "AccessPolicyWindow ChooseDevice CpuDeviceId DataType DataType_t=DataType DriverGetVersion "
     "Extent FilterModeLinear FilterModePoint FreeHost=HostFree ImportExternalMemory "
     "ImportExternalSemaphore InvalidDeviceId JitOption MallocHost=HostMalloc MipmappedArray "
     "MipmappedArray_const_t MipmappedArray_t PeekAtLastError PitchedPtr "
     "PointerAttributes=PointerAttribute_t PointerGetAttributes Pos ProfilerStart ProfilerStop "
     "ReadModeElementType ReadModeNormalizedFloat RuntimeGetVersion SignalExternalSemaphoresAsync "
     "Success SurfaceBoundaryMode SurfaceObject_t ThreadExchangeStreamCaptureMode "
     "ThreadExit=DeviceReset ThreadSynchronize=DeviceSynchronize UUID_t=UUID "
     "WaitExternalSemaphoresAsync"},
    {"cudaAccessProperty", "hipAccessProperty", "- Normal Persisting Streaming"},
    {"cudaAddressMode", "hipAddressMode", "Border Clamp Mirror Wrap"},
    {"cudaArray", "hipArray",
     "- Cubemap Default GetInfo Layered SurfaceLoadStore TextureGather _const_t _t"},
    {"cudaBoundaryMode", "hipBoundaryMode", "Clamp Trap Zero"},
    {"cudaChannelFormat", "hipChannelFormat",
     "Desc Kind KindFloat KindNone KindSigned KindUnsigned"},
    {"cudaComputeMode", "hipComputeMode", "- Default Exclusive ExclusiveProcess Prohibited"},
    {"cudaCreate", "hipCreate",
     "ChannelDesc ChannelDescHalf ChannelDescHalf1 ChannelDescHalf2 SurfaceObject TextureObject"},
    {"cudaDestroy", "hipDestroy", "ExternalMemory ExternalSemaphore SurfaceObject TextureObject"},
    {"cudaDevAttr", "hipDeviceAttribute",
     "AsyncEngineCount CanMapHostMemory CanUseHostPointerForRegisteredMem ClockRate "
     "ComputeCapabilityMajor ComputeCapabilityMinor ComputeMode ComputePreemptionSupported "
     "ConcurrentKernels ConcurrentManagedAccess CooperativeLaunch DirectManagedMemAccessFromHost "
     "EccEnabled GlobalL1CacheSupported GlobalMemoryBusWidth=MemoryBusWidth "
     "HostNativeAtomicSupported Integrated IsMultiGpuBoard KernelExecTimeout L2CacheSize "
     "LocalL1CacheSupported ManagedMemory MaxBlockDimX MaxBlockDimY MaxBlockDimZ "
     "MaxBlocksPerMultiprocessor=MaxBlocksPerMultiProcessor MaxGridDimX MaxGridDimY MaxGridDimZ "
     "MaxPitch MaxRegistersPerBlock MaxRegistersPerMultiprocessor MaxSharedMemoryPerBlock "
     "MaxSharedMemoryPerBlockOptin=SharedMemPerBlockOptin MaxSharedMemoryPerMultiprocessor "
     "MaxTexture1DWidth MaxTexture2DHeight MaxTexture2DWidth MaxTexture3DDepth MaxTexture3DHeight "
     "MaxTexture3DWidth MaxThreadsPerBlock MaxThreadsPerMultiProcessor MemoryClockRate "
     "MemoryPoolsSupported MultiGpuBoardGroupID MultiProcessorCount=MultiprocessorCount "
     "PageableMemoryAccess PageableMemoryAccessUsesHostPageTables PciBusId PciDeviceId "
     "PciDomainId=PciDomainID SingleToDoublePrecisionPerfRatio StreamPrioritiesSupported "
     "SurfaceAlignment TccDriver TextureAlignment TexturePitchAlignment TotalConstantMemory "
     "UnifiedAddressing WarpSize"},
    {"cudaDevP2PAttr", "hipDevP2PAttr", "AccessSupported NativeAtomicSupported PerformanceRank"},
    {"cudaDevice", "hipDevice",
     "Attr=Attribute_t CanAccessPeer DisablePeerAccess EnablePeerAccess GraphMemTrim "
     "LmemResizeToMax MapHost P2PAttr Prop=Prop_t Reset ScheduleAuto ScheduleBlockingSync "
     "ScheduleMask ScheduleSpin ScheduleYield SetCacheConfig SetGraphMemAttribute SetLimit "
     "SetMemPool SetSharedMemConfig Synchronize"},
    {"cudaDeviceGet", "hipDeviceGet",
     "Attribute ByPCIBusId CacheConfig DefaultMemPool GraphMemAttribute Limit MemPool P2PAttribute "
     "PCIBusId SharedMemConfig StreamPriorityRange"},
    {"cudaError", "hipError",
     "-=_t AlreadyAcquired AlreadyMapped ArrayIsMapped Assert CapturedEvent ContextIsDestroyed "
     "CooperativeLaunchTooLarge CudartUnloading=Deinitialized DeviceUninitialized=InvalidContext "
     "ECCUncorrectable=ECCNotCorrectable FileNotFound GraphExecUpdateFailure "
     "HostMemoryAlreadyRegistered HostMemoryNotRegistered IllegalAddress IllegalState "
     "InitializationError=NotInitialized InsufficientDriver InvalidConfiguration InvalidDevice "
     "InvalidDeviceFunction InvalidDevicePointer InvalidGraphicsContext "
     "InvalidKernelImage=InvalidImage InvalidMemcpyDirection InvalidPitchValue "
     "InvalidPtx=InvalidKernelFile InvalidResourceHandle=InvalidHandle InvalidSource InvalidSymbol "
     "InvalidValue LaunchFailure LaunchOutOfResources LaunchTimeout=LaunchTimeOut "
     "MapBufferObjectFailed=MapFailed MemoryAllocation=OutOfMemory MissingConfiguration NoDevice "
     "NoKernelImageForDevice=NoBinaryForGpu NotMapped NotMappedAsArray NotMappedAsPointer NotReady "
     "NotSupported OperatingSystem PeerAccessAlreadyEnabled PeerAccessNotEnabled "
     "PeerAccessUnsupported PriorLaunchFailure ProfilerAlreadyStarted ProfilerAlreadyStopped "
     "ProfilerDisabled ProfilerNotInitialized SetOnActiveProcess SharedObjectInitFailed "
     "SharedObjectSymbolNotFound SymbolNotFound=NotFound Unknown UnsupportedLimit _t"},
    {"cudaErrorStreamCapture", "hipErrorStreamCapture",
     "Implicit Invalidated Isolation Merge Unjoined Unmatched Unsupported WrongThread"},
    {"cudaEvent", "hipEvent",
     "BlockingSync Create CreateWithFlags Default Destroy DisableTiming ElapsedTime Interprocess "
     "Query Record Synchronize _t"},
    {"cudaExternalMemory", "hipExternalMemory",
     "BufferDesc GetMappedBuffer HandleDesc HandleType HandleTypeD3D11Resource "
     "HandleTypeD3D11ResourceKmt HandleTypeD3D12Heap HandleTypeD3D12Resource HandleTypeOpaqueFd "
     "HandleTypeOpaqueWin32 HandleTypeOpaqueWin32Kmt _t"},
    {"cudaExternalSemaphore", "hipExternalSemaphore",
     "HandleDesc HandleType HandleTypeD3D12Fence HandleTypeOpaqueFd HandleTypeOpaqueWin32 "
     "HandleTypeOpaqueWin32Kmt SignalParams WaitParams _t"},
    {"cudaFree", "hipFree", "- Array Async MipmappedArray"},
    {"cudaFunc", "hipFunc",
     "Attribute AttributeMax AttributeMaxDynamicSharedMemorySize "
     "AttributePreferredSharedMemoryCarveout Attributes Cache=Cache_t CachePreferEqual "
     "CachePreferL1 CachePreferNone CachePreferShared GetAttributes SetAttribute SetCacheConfig "
     "SetSharedMemConfig tion_t"},
    {"cudaGet", "hipGet",
     "ChannelDesc Device DeviceCount DeviceFlags DeviceProperties ErrorName ErrorString "
     "FuncBySymbol LastError MipmappedArrayLevel SymbolAddress SymbolSize "
     "TextureObjectResourceDesc TextureObjectResourceViewDesc TextureObjectTextureDesc"},
    {"cudaGraph", "hipGraph",
     "ChildGraphNodeGetGraph Clone Create DebugDotPrint Destroy DestroyNode "
     "EventRecordNodeGetEvent EventRecordNodeSetEvent EventWaitNodeGetEvent EventWaitNodeSetEvent "
     "GetEdges GetNodes GetRootNodes HostNodeGetParams HostNodeSetParams Instantiate "
     "InstantiateFlagAutoFreeOnLaunch InstantiateFlags InstantiateWithFlags InstantiateWithParams "
     "KernelNodeCopyAttributes KernelNodeGetAttribute KernelNodeGetParams KernelNodeSetAttribute "
     "KernelNodeSetParams Launch MemAllocNodeGetParams MemFreeNodeGetParams MemcpyNodeGetParams "
     "MemcpyNodeSetParams MemcpyNodeSetParams1D MemcpyNodeSetParamsFromSymbol "
     "MemcpyNodeSetParamsToSymbol MemsetNodeGetParams MemsetNodeSetParams ReleaseUserObject "
     "RemoveDependencies RetainUserObject Upload _t"},
    {"cudaGraphAdd", "hipGraphAdd",
     "ChildGraphNode Dependencies EmptyNode EventRecordNode EventWaitNode HostNode KernelNode "
     "MemAllocNode MemFreeNode MemcpyNode MemcpyNode1D MemcpyNodeFromSymbol MemcpyNodeToSymbol "
     "MemsetNode Node"},
    {"cudaGraphExec", "hipGraphExec",
     "ChildGraphNodeSetParams Destroy EventRecordNodeSetEvent EventWaitNodeSetEvent "
     "HostNodeSetParams KernelNodeSetParams MemcpyNodeSetParams MemcpyNodeSetParams1D "
     "MemcpyNodeSetParamsFromSymbol MemcpyNodeSetParamsToSymbol MemsetNodeSetParams NodeSetParams "
     "Update UpdateError UpdateErrorFunctionChanged UpdateErrorNodeTypeChanged "
     "UpdateErrorNotSupported UpdateErrorParametersChanged UpdateErrorTopologyChanged "
     "UpdateErrorUnsupportedFunctionChange UpdateResult UpdateSuccess _t"},
    {"cudaGraphNode", "hipGraphNode",
     "FindInClone GetDependencies GetDependentNodes GetEnabled GetType SetEnabled Type TypeCount "
     "TypeEmpty TypeEventRecord TypeGraph TypeHost TypeKernel TypeMemcpy TypeMemset TypeWaitEvent "
     "_t"},
    {"cudaGraphics", "hipGraphics",
     "MapResources RegisterFlags RegisterFlagsNone RegisterFlagsReadOnly "
     "RegisterFlagsSurfaceLoadStore RegisterFlagsTextureGather RegisterFlagsWriteDiscard Resource "
     "ResourceGetMappedPointer Resource_t SubResourceGetMappedArray UnmapResources "
     "UnregisterResource"},
    {"cudaHost", "hipHost",
     "Alloc=Malloc AllocDefault=MallocDefault AllocMapped=MallocMapped "
     "AllocPortable=MallocPortable AllocWriteCombined=MallocWriteCombined Fn_t GetDevicePointer "
     "GetFlags NodeParams Register RegisterDefault RegisterIoMemory RegisterMapped "
     "RegisterPortable Unregister"},
    {"cudaIpc", "hipIpc",
     "CloseMemHandle EventHandle_st EventHandle_t GetEventHandle GetMemHandle MemHandle_st "
     "MemHandle_t MemLazyEnablePeerAccess OpenEventHandle OpenMemHandle"},
    {"cudaKernelNode", "hipKernelNode",
     "AttrID AttrValue AttributeAccessPolicyWindow AttributeCooperative Params"},
    {"cudaLaunch", "hipLaunch", "CooperativeKernel HostFunc Kernel"},
    {"cudaLimit", "hipLimit", "-=_t MallocHeapSize PrintfFifoSize StackSize"},
    {"cudaMalloc", "hipMalloc",
     "- 3D 3DArray Array Async FromPoolAsync Managed MipmappedArray Pitch"},
    {"cudaMem", "hipMem",
     "AccessDesc AccessFlags AccessFlagsProtNone AccessFlagsProtRead AccessFlagsProtReadWrite "
     "AllocationHandleType AllocationType AllocationTypeInvalid AllocationTypeMax "
     "AllocationTypePinned AttachGlobal AttachHost AttachSingle GetInfo HandleTypeNone "
     "HandleTypePosixFileDescriptor HandleTypeWin32 HandleTypeWin32Kmt Location LocationType "
     "LocationTypeDevice LocationTypeInvalid PrefetchAsync oryAdvise oryType oryTypeDevice "
     "oryTypeHost oryTypeManaged oryTypeUnregistered"},
    {"cudaMemAdvise", "hipMemAdvise",
     "- SetAccessedBy SetPreferredLocation SetReadMostly UnsetAccessedBy UnsetPreferredLocation "
     "UnsetReadMostly"},
    {"cudaMemPool", "hipMemPool",
     "Attr AttrReleaseThreshold AttrReservedMemCurrent AttrReservedMemHigh AttrUsedMemCurrent "
     "AttrUsedMemHigh Create Destroy ExportPointer ExportToShareableHandle GetAccess GetAttribute "
     "ImportFromShareableHandle ImportPointer Props PtrExportData ReuseAllowInternalDependencies "
     "ReuseAllowOpportunistic ReuseFollowEventDependencies SetAccess SetAttribute TrimTo _t"},
    {"cudaMemRange", "hipMemRange",
     "Attribute AttributeAccessedBy AttributeLastPrefetchLocation AttributePreferredLocation "
     "AttributeReadMostly GetAttribute GetAttributes"},
    {"cudaMemcpy", "hipMemcpy",
     "- 2D 2DArrayToArray 2DAsync 2DFromArray 2DFromArrayAsync 2DToArray 2DToArrayAsync 3D 3DAsync "
     "3DParms Async Default DeviceToDevice DeviceToHost FromArray FromSymbol FromSymbolAsync "
     "HostToDevice HostToHost Kind Peer PeerAsync ToArray ToSymbol ToSymbolAsync"},
    {"cudaMemset", "hipMemset", "- 2D 2DAsync 3D 3DAsync Async Params"},
    {"cudaOccupancy", "hipOccupancy",
     "Default MaxActiveBlocksPerMultiprocessor MaxActiveBlocksPerMultiprocessorWithFlags "
     "MaxPotentialBlockSize MaxPotentialBlockSizeWithFlags"},
    {"cudaResViewFormat", "hipResViewFormat",
     "Float1 Float2 Float4 Half1 Half2 Half4 None SignedBlockCompressed4 SignedBlockCompressed5 "
     "SignedBlockCompressed6H SignedChar1 SignedChar2 SignedChar4 SignedInt1 SignedInt2 SignedInt4 "
     "SignedShort1 SignedShort2 SignedShort4 UnsignedBlockCompressed1 UnsignedBlockCompressed2 "
     "UnsignedBlockCompressed3 UnsignedBlockCompressed4 UnsignedBlockCompressed5 "
     "UnsignedBlockCompressed6H UnsignedBlockCompressed7 UnsignedChar1 UnsignedChar2 UnsignedChar4 "
     "UnsignedInt1 UnsignedInt2 UnsignedInt4 UnsignedShort1 UnsignedShort2 UnsignedShort4"},
    {"cudaResource", "hipResource",
     "Desc Type TypeArray TypeLinear TypeMipmappedArray TypePitch2D ViewDesc ViewFormat"},
    {"cudaSet", "hipSet", "Device DeviceFlags ValidDevices"},
    {"cudaSharedMem", "hipSharedMem", "BankSizeDefault BankSizeEightByte BankSizeFourByte Config"},
    {"cudaStream", "hipStream",
     "AddCallback AddCaptureDependencies AttachMemAsync BeginCapture BeginCaptureToGraph "
     "Callback_t Create CreateWithFlags CreateWithPriority Default Destroy EndCapture "
     "GetCaptureInfo GetDevice GetFlags GetPriority IsCapturing Legacy NonBlocking PerThread Query "
     "SetCaptureDependencies Synchronize UpdateCaptureDependencies UpdateCaptureDependenciesFlags "
     "WaitEvent _t"},
    {"cudaStreamCapture", "hipStreamCapture",
     "Mode ModeGlobal ModeRelaxed ModeThreadLocal Status StatusActive StatusInvalidated "
     "StatusNone"},
    {"cudaTexture", "hipTexture",
     "AddressMode Desc FilterMode Object_t ReadMode Type1D Type1DLayered Type2D Type2DLayered "
     "Type3D TypeCubemap TypeCubemapLayered"},
    {"cudaUserObject", "hipUserObject", "Create Release Retain"},
    {"make_cuda", "make_hip", "Extent PitchedPtr Pos"},

    /* The driver. */
    {"cu", "hip",
     "Cabs Cabsf Cadd Caddf Cdiv Cdivf Cfma Cfmaf Cimag Cimagf Cmul Cmulf Complex "
     "ComplexDoubleToFloat ComplexFloatToDouble Conj Conjf Creal Crealf Csub Csubf "
     "CtxGetLimit=DeviceGetLimit CtxGetStreamPriorityRange=DeviceGetStreamPriorityRange "
     "CtxSetLimit=DeviceSetLimit DestroyExternalMemory DestroyExternalSemaphore "
     "DeviceGetCount=GetDeviceCount DoubleComplex DriverGetVersion ExternalMemoryGetMappedBuffer "
     "FloatComplex GetErrorName=DrvGetErrorName GetErrorString=DrvGetErrorString "
     "ImportExternalMemory ImportExternalSemaphore Init "
     "LaunchCooperativeKernel=ModuleLaunchCooperativeKernel LaunchHostFunc "
     "LaunchKernel=ModuleLaunchKernel MemAlloc=Malloc MemAllocAsync=MallocAsync "
     "MemAllocManaged=MallocManaged MemFree=Free MemFreeAsync=FreeAsync MemFreeHost=HostFree "
     "MemHostAlloc=HostMalloc MemHostGetDevicePointer=HostGetDevicePointer "
     "MemHostRegister=HostRegister MemHostUnregister=HostUnregister Memcpy3D=DrvMemcpy3D "
     "Memcpy3DAsync=DrvMemcpy3DAsync "
     "OccupancyMaxActiveBlocksPerMultiprocessor=ModuleOccupancyMaxActiveBlocksPerMultiprocessor "
     "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags="
     "ModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
     "PointerGetAttributes=DrvPointerGetAttributes SignalExternalSemaphoresAsync "
     "ThreadExchangeStreamCaptureMode WaitExternalSemaphoresAsync"},
    {"cuArray", "hipArray", "3DCreate 3DGetDescriptor Create Destroy GetDescriptor"},
    {"cuCtx", "hipCtx",
     "Create Destroy DisablePeerAccess EnablePeerAccess GetApiVersion GetCacheConfig GetCurrent "
     "GetDevice GetFlags GetSharedMemConfig PopCurrent PushCurrent SetCacheConfig SetCurrent "
     "SetSharedMemConfig Synchronize"},
    {"cuDevice", "hipDevice",
     "CanAccessPeer ComputeCapability Get GetAttribute GetByPCIBusId GetDefaultMemPool "
     "GetGraphMemAttribute GetMemPool GetName GetP2PAttribute GetPCIBusId GetUuid GraphMemTrim "
     "PrimaryCtxGetState PrimaryCtxRelease PrimaryCtxReset PrimaryCtxRetain PrimaryCtxSetFlags "
     "SetGraphMemAttribute SetMemPool TotalMem"},
    {"cuEvent", "hipEvent", "Create=CreateWithFlags Destroy ElapsedTime Query Record Synchronize"},
    {"cuFunc", "hipFunc", "GetAttribute"},
    {"cuGraph", "hipGraph",
     "AddChildGraphNode AddDependencies AddEmptyNode AddEventRecordNode AddEventWaitNode "
     "AddHostNode AddMemAllocNode ChildGraphNodeGetGraph Clone Create DebugDotPrint Destroy "
     "DestroyNode EventRecordNodeGetEvent EventRecordNodeSetEvent EventWaitNodeGetEvent "
     "EventWaitNodeSetEvent ExecChildGraphNodeSetParams ExecDestroy ExecEventRecordNodeSetEvent "
     "ExecEventWaitNodeSetEvent ExecHostNodeSetParams ExecUpdate GetEdges GetNodes GetRootNodes "
     "HostNodeGetParams HostNodeSetParams Instantiate=InstantiateWithFlags InstantiateWithFlags "
     "InstantiateWithParams KernelNodeCopyAttributes KernelNodeGetAttribute KernelNodeSetAttribute "
     "Launch MemAllocNodeGetParams MemFreeNodeGetParams MemsetNodeGetParams MemsetNodeSetParams "
     "NodeFindInClone NodeGetDependencies NodeGetDependentNodes NodeGetEnabled NodeGetType "
     "NodeSetEnabled ReleaseUserObject RemoveDependencies RetainUserObject Upload"},
    {"cuGraphics", "hipGraphics",
     "MapResources ResourceGetMappedPointer SubResourceGetMappedArray UnmapResources "
     "UnregisterResource"},
    {"cuIpc", "hipIpc", "CloseMemHandle GetEventHandle GetMemHandle OpenEventHandle OpenMemHandle"},
    {"cuMem", "hipMem",
     "AddressFree AddressReserve Advise AllocHost AllocPitch Create ExportToShareableHandle "
     "GetAccess GetAddressRange GetAllocationGranularity GetAllocationPropertiesFromHandle GetInfo "
     "ImportFromShareableHandle Map MapArrayAsync PrefetchAsync RangeGetAttribute "
     "RangeGetAttributes Release RetainAllocationHandle SetAccess Unmap"},
    {"cuMemPool", "hipMemPool",
     "Create Destroy ExportPointer ExportToShareableHandle GetAccess GetAttribute "
     "ImportFromShareableHandle ImportPointer SetAccess SetAttribute TrimTo"},
    {"cuMemcpy", "hipMemcpy",
     "2D=Param2D 2DAsync=Param2DAsync AtoA AtoD AtoH AtoHAsync DtoA DtoD DtoDAsync DtoH DtoHAsync "
     "HtoA HtoAAsync HtoD HtoDAsync"},
    {"cuMemset", "hipMemset", "D16 D16Async D32 D32Async D8 D8Async"},
    {"cuMipmappedArray", "hipMipmappedArray", "Create Destroy GetLevel"},
    {"cuModule", "hipModule", "GetFunction GetGlobal GetTexRef Load LoadData LoadDataEx Unload"},
    {"cuPointer", "hipPointer", "GetAttribute SetAttribute"},
    {"cuStream", "hipStream",
     "AddCallback AttachMemAsync BeginCapture BeginCaptureToGraph Create=CreateWithFlags "
     "CreateWithPriority Destroy EndCapture GetCaptureInfo GetDevice GetFlags GetPriority "
     "IsCapturing Query Synchronize UpdateCaptureDependencies WaitEvent WaitValue32 WaitValue64 "
     "WriteValue32 WriteValue64"},
    {"cuTexObject", "hipTexObject",
     "Create Destroy GetResourceDesc GetResourceViewDesc GetTextureDesc"},
    {"cuUserObject", "hipUserObject", "Create Release Retain"},
    {"CU", "hip",
     "DA_MEMCPY2D=_Memcpy2D DA_SUCCESS=Success array=Array_t array_format=Array_Format "
     "context=Ctx_t device=Device_t device_attribute=DeviceAttribute_t deviceptr=Deviceptr_t "
     "event=Event_t func_cache=FuncCache_t function=Function_t "
     "function_attribute=Function_attribute graph=Graph_t graphExec=GraphExec_t "
     "graphNode=GraphNode_t hostFn=HostFn_t ipcEventHandle=IpcEventHandle_t "
     "ipcMemHandle=IpcMemHandle_t jit_option=JitOption limit=Limit_t memAccessDesc=MemAccessDesc "
     "memAllocationProp=MemAllocationProp memGenericAllocationHandle=MemGenericAllocationHandle_t "
     "memoryPool=MemPool_t memorytype=MemoryType module=Module_t "
     "pointer_attribute=Pointer_attribute result=Error_t stream=Stream_t "
     "streamCallback=StreamCallback_t texObject=TextureObject_t uuid=UUID"},
    {"cuuint", "uint", "32_t 64_t"},
    {"CUstream_st", "ihipStream_t", "-"},
    {"CUevent_st", "ihipEvent_t", "-"},
    {"CUDA_ERROR_", "hipError",
     "ALREADY_ACQUIRED=AlreadyAcquired ALREADY_MAPPED=AlreadyMapped ARRAY_IS_MAPPED=ArrayIsMapped "
     "ASSERT=Assert CAPTURED_EVENT=CapturedEvent CONTEXT_ALREADY_CURRENT=ContextAlreadyCurrent "
     "CONTEXT_ALREADY_IN_USE=ContextAlreadyInUse CONTEXT_IS_DESTROYED=ContextIsDestroyed "
     "COOPERATIVE_LAUNCH_TOO_LARGE=CooperativeLaunchTooLarge DEINITIALIZED=Deinitialized "
     "FILE_NOT_FOUND=FileNotFound GRAPH_EXEC_UPDATE_FAILURE=GraphExecUpdateFailure "
     "HOST_MEMORY_ALREADY_REGISTERED=HostMemoryAlreadyRegistered "
     "HOST_MEMORY_NOT_REGISTERED=HostMemoryNotRegistered ILLEGAL_ADDRESS=IllegalAddress "
     "ILLEGAL_STATE=IllegalState INVALID_CONTEXT=InvalidContext INVALID_DEVICE=InvalidDevice "
     "INVALID_GRAPHICS_CONTEXT=InvalidGraphicsContext INVALID_HANDLE=InvalidHandle "
     "INVALID_IMAGE=InvalidImage INVALID_SOURCE=InvalidSource INVALID_VALUE=InvalidValue "
     "LAUNCH_FAILED=LaunchFailure LAUNCH_OUT_OF_RESOURCES=LaunchOutOfResources "
     "LAUNCH_TIMEOUT=LaunchTimeOut MAP_FAILED=MapFailed NOT_FOUND=NotFound "
     "NOT_INITIALIZED=NotInitialized NOT_MAPPED=NotMapped NOT_MAPPED_AS_ARRAY=NotMappedAsArray "
     "NOT_MAPPED_AS_POINTER=NotMappedAsPointer NOT_READY=NotReady NOT_SUPPORTED=NotSupported "
     "NO_BINARY_FOR_GPU=NoBinaryForGpu NO_DEVICE=NoDevice OPERATING_SYSTEM=OperatingSystem "
     "OUT_OF_MEMORY=OutOfMemory PEER_ACCESS_ALREADY_ENABLED=PeerAccessAlreadyEnabled "
     "PEER_ACCESS_NOT_ENABLED=PeerAccessNotEnabled PEER_ACCESS_UNSUPPORTED=PeerAccessUnsupported "
     "PROFILER_ALREADY_STARTED=ProfilerAlreadyStarted "
     "PROFILER_ALREADY_STOPPED=ProfilerAlreadyStopped PROFILER_DISABLED=ProfilerDisabled "
     "PROFILER_NOT_INITIALIZED=ProfilerNotInitialized "
     "SHARED_OBJECT_INIT_FAILED=SharedObjectInitFailed "
     "SHARED_OBJECT_SYMBOL_NOT_FOUND=SharedObjectSymbolNotFound "
     "STREAM_CAPTURE_IMPLICIT=StreamCaptureImplicit "
     "STREAM_CAPTURE_INVALIDATED=StreamCaptureInvalidated "
     "STREAM_CAPTURE_ISOLATION=StreamCaptureIsolation STREAM_CAPTURE_MERGE=StreamCaptureMerge "
     "STREAM_CAPTURE_UNJOINED=StreamCaptureUnjoined "
     "STREAM_CAPTURE_UNMATCHED=StreamCaptureUnmatched "
     "STREAM_CAPTURE_UNSUPPORTED=StreamCaptureUnsupported "
     "STREAM_CAPTURE_WRONG_THREAD=StreamCaptureWrongThread UNKNOWN=Unknown "
     "UNMAP_FAILED=UnmapFailed UNSUPPORTED_LIMIT=UnsupportedLimit"},
    {"CU_DEVICE_ATTRIBUTE_", "hipDeviceAttribute",
     "ASYNC_ENGINE_COUNT=AsyncEngineCount CAN_MAP_HOST_MEMORY=CanMapHostMemory "
     "CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM=CanUseHostPointerForRegisteredMem "
     "CLOCK_RATE=ClockRate COMPUTE_CAPABILITY_MAJOR=ComputeCapabilityMajor "
     "COMPUTE_CAPABILITY_MINOR=ComputeCapabilityMinor COMPUTE_MODE=ComputeMode "
     "COMPUTE_PREEMPTION_SUPPORTED=ComputePreemptionSupported CONCURRENT_KERNELS=ConcurrentKernels "
     "CONCURRENT_MANAGED_ACCESS=ConcurrentManagedAccess COOPERATIVE_LAUNCH=CooperativeLaunch "
     "COOPERATIVE_MULTI_DEVICE_LAUNCH=CooperativeMultiDeviceLaunch "
     "DIRECT_MANAGED_MEM_ACCESS_FROM_HOST=DirectManagedMemAccessFromHost ECC_ENABLED=EccEnabled "
     "GLOBAL_L1_CACHE_SUPPORTED=GlobalL1CacheSupported "
     "HOST_NATIVE_ATOMIC_SUPPORTED=HostNativeAtomicSupported INTEGRATED=Integrated "
     "KERNEL_EXEC_TIMEOUT=KernelExecTimeout L2_CACHE_SIZE=L2CacheSize "
     "LOCAL_L1_CACHE_SUPPORTED=LocalL1CacheSupported MANAGED_MEMORY=ManagedMemory "
     "MAX_BLOCKS_PER_MULTIPROCESSOR=MaxBlocksPerMultiProcessor MAX_BLOCK_DIM_X=MaxBlockDimX "
     "MAX_BLOCK_DIM_Y=MaxBlockDimY MAX_BLOCK_DIM_Z=MaxBlockDimZ MAX_GRID_DIM_X=MaxGridDimX "
     "MAX_GRID_DIM_Y=MaxGridDimY MAX_GRID_DIM_Z=MaxGridDimZ MAX_PITCH=MaxPitch "
     "MAX_REGISTERS_PER_BLOCK=MaxRegistersPerBlock "
     "MAX_REGISTERS_PER_MULTIPROCESSOR=MaxRegistersPerMultiprocessor "
     "MAX_SHARED_MEMORY_PER_BLOCK=MaxSharedMemoryPerBlock "
     "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR=MaxSharedMemoryPerMultiprocessor "
     "MAX_THREADS_PER_BLOCK=MaxThreadsPerBlock "
     "MAX_THREADS_PER_MULTIPROCESSOR=MaxThreadsPerMultiProcessor MEMORY_CLOCK_RATE=MemoryClockRate "
     "MEMORY_POOLS_SUPPORTED=MemoryPoolsSupported MULTIPROCESSOR_COUNT=MultiprocessorCount "
     "MULTI_GPU_BOARD_GROUP_ID=MultiGpuBoardGroupID PAGEABLE_MEMORY_ACCESS=PageableMemoryAccess "
     "PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES=PageableMemoryAccessUsesHostPageTables "
     "PCI_BUS_ID=PciBusId PCI_DEVICE_ID=PciDeviceId PCI_DOMAIN_ID=PciDomainID "
     "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO=SingleToDoublePrecisionPerfRatio "
     "STREAM_PRIORITIES_SUPPORTED=StreamPrioritiesSupported SURFACE_ALIGNMENT=SurfaceAlignment "
     "TCC_DRIVER=TccDriver TEXTURE_ALIGNMENT=TextureAlignment "
     "TEXTURE_PITCH_ALIGNMENT=TexturePitchAlignment TOTAL_CONSTANT_MEMORY=TotalConstantMemory "
     "UNIFIED_ADDRESSING=UnifiedAddressing WARP_SIZE=WarpSize"},
    {"CU_JIT_", "hipJitOption",
     "CACHE_MODE=CacheMode ERROR_LOG_BUFFER=ErrorLogBuffer "
     "ERROR_LOG_BUFFER_SIZE_BYTES=ErrorLogBufferSizeBytes FALLBACK_STRATEGY=FallbackStrategy "
     "FAST_COMPILE=FastCompile GENERATE_DEBUG_INFO=GenerateDebugInfo "
     "GENERATE_LINE_INFO=GenerateLineInfo INFO_LOG_BUFFER=InfoLogBuffer "
     "INFO_LOG_BUFFER_SIZE_BYTES=InfoLogBufferSizeBytes LOG_VERBOSE=LogVerbose "
     "MAX_REGISTERS=MaxRegisters NUM_OPTIONS=NumOptions OPTIMIZATION_LEVEL=OptimizationLevel "
     "TARGET=Target THREADS_PER_BLOCK=ThreadsPerBlock WALL_TIME=WallTime"},
    {"CU_STREAM_", "hipStream", "DEFAULT=Default NON_BLOCKING=NonBlocking PER_THREAD=PerThread"},
    {"CU_EVENT_", "hipEvent",
     "BLOCKING_SYNC=BlockingSync DEFAULT=Default DISABLE_TIMING=DisableTiming "
     "INTERPROCESS=Interprocess"},
    {"CU_CTX_", "hipDevice",
     "MAP_HOST=MapHost SCHED_AUTO=ScheduleAuto SCHED_BLOCKING_SYNC=ScheduleBlockingSync "
     "SCHED_SPIN=ScheduleSpin SCHED_YIELD=ScheduleYield"},
    {"CU_MEMORYTYPE_", "hipMemoryType", "ARRAY=Array DEVICE=Device HOST=Host UNIFIED=Unified"},
    {"CU_MEM_ATTACH_", "hipMemAttach", "GLOBAL=Global HOST=Host"},
    {"CU_", "HIP_",
     "IPC_HANDLE_SIZE TRSA_OVERRIDE_FORMAT TRSF_NORMALIZED_COORDINATES TRSF_READ_AS_INTEGER "
     "TRSF_SRGB"},
    {"CU_AD_FORMAT_", "HIP_AD_FORMAT_",
     "FLOAT HALF SIGNED_INT16 SIGNED_INT32 SIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 "
     "UNSIGNED_INT8"},
    {"CU_FUNC_ATTRIBUTE_", "HIP_FUNC_ATTRIBUTE_",
     "BINARY_VERSION CACHE_MODE_CA CONST_SIZE_BYTES LOCAL_SIZE_BYTES MAX "
     "MAX_DYNAMIC_SHARED_SIZE_BYTES MAX_THREADS_PER_BLOCK NUM_REGS "
     "PREFERRED_SHARED_MEMORY_CARVEOUT PTX_VERSION SHARED_SIZE_BYTES"},
    {"CU_LAUNCH_PARAM_", "HIP_LAUNCH_PARAM_", "BUFFER_POINTER BUFFER_SIZE END"},
    {"CU_POINTER_ATTRIBUTE_", "HIP_POINTER_ATTRIBUTE_",
     "ACCESS_FLAGS ALLOWED_HANDLE_TYPES BUFFER_ID CONTEXT DEVICE_ORDINAL DEVICE_POINTER "
     "HOST_POINTER IS_GPU_DIRECT_RDMA_CAPABLE IS_MANAGED MAPPED MEMORY_TYPE MEMPOOL_HANDLE "
     "P2P_TOKENS RANGE_SIZE RANGE_START_ADDR SYNC_MEMOPS"},
    {"CU_RESOURCE_TYPE_", "HIP_RESOURCE_TYPE_", "ARRAY LINEAR MIPMAPPED_ARRAY PITCH2D"},
    {"CU_RES_VIEW_FORMAT_", "HIP_RES_VIEW_FORMAT_",
     "FLOAT_1X16 FLOAT_1X32 FLOAT_2X16 FLOAT_2X32 FLOAT_4X16 FLOAT_4X32 NONE SIGNED_BC4 SIGNED_BC5 "
     "SIGNED_BC6H SINT_1X16 SINT_1X32 SINT_1X8 SINT_2X16 SINT_2X32 SINT_2X8 SINT_4X16 SINT_4X32 "
     "SINT_4X8 UINT_1X16 UINT_1X32 UINT_1X8 UINT_2X16 UINT_2X32 UINT_2X8 UINT_4X16 UINT_4X32 "
     "UINT_4X8 UNSIGNED_BC1 UNSIGNED_BC2 UNSIGNED_BC3 UNSIGNED_BC4 UNSIGNED_BC5 UNSIGNED_BC6H "
     "UNSIGNED_BC7"},
    {"CU_TR_", "HIP_TR_",
     "ADDRESS_MODE_BORDER ADDRESS_MODE_CLAMP ADDRESS_MODE_MIRROR ADDRESS_MODE_WRAP "
     "FILTER_MODE_LINEAR FILTER_MODE_POINT"},
    {"CUDA_", "HIP_",
     "API_PER_THREAD_DEFAULT_STREAM ARRAY3D_DESCRIPTOR ARRAY_DESCRIPTOR C_16F C_32F C_64F "
     "IPC_HANDLE_SIZE MEMCPY3D RESOURCE_DESC RESOURCE_VIEW_DESC R_16F R_32F R_64F TEXTURE_DESC"},

    /* NVRTC. */
    {"nvrtc", "hiprtc",
     "AddNameExpression CompileProgram CreateProgram DestroyProgram Program Result Version"},
    {"nvrtcGet", "hiprtcGet",
     "CUBIN=Code CUBINSize=CodeSize ErrorString LTOIR=Bitcode LTOIRSize=BitcodeSize LoweredName "
     "PTX=Code PTXSize=CodeSize ProgramLog ProgramLogSize"},
    {"NVRTC_", "HIPRTC_", "SUCCESS"},
    {"NVRTC_ERROR_", "HIPRTC_ERROR_",
     "BUILTIN_OPERATION_FAILURE COMPILATION INTERNAL_ERROR INVALID_INPUT INVALID_OPTION "
     "INVALID_PROGRAM NAME_EXPRESSION_NOT_VALID NO_LOWERED_NAMES_BEFORE_COMPILATION "
     "NO_NAME_EXPRESSIONS_AFTER_COMPILATION OUT_OF_MEMORY PROGRAM_CREATION_FAILURE"},

    /* Complex numbers and constants. */
    {"make_cu", "make_hip", "Complex DoubleComplex FloatComplex"},
    {"CUDART_", "HIP_",
     "2_OVER_PI 2_OVER_PI_F 3PIO4 3PIO4_F DBL2INT_CVT INF INF_F L2E L2E_F L2E_HI L2E_LO L2T L2T_F "
     "LG2 LG2_F LG2_HI LG2_LO LG2_X_1024 LG2_X_1075 LGE LGE_F LGE_HI LGE_LO LN2 LN2_F LN2_HI "
     "LN2_LO LN2_X_1024 LN2_X_1025 LN2_X_1075 LNPI LNPI_F LNT LNT_F LNT_HI LNT_LO MAX_NORMAL_F "
     "MIN_DENORM MIN_DENORM_F NAN NAN_F NEG_ZERO NEG_ZERO_F NORM_HUGE_F ONE ONE_F PI PIO2 PIO2_F "
     "PIO2_HI PIO2_LO PIO4 PIO4_F PIO4_HI PIO4_LO PI_F PI_HI PI_LO REMQUO_BITS_F REMQUO_MASK_F "
     "SQRT_2OPI SQRT_2PI SQRT_2PI_HI SQRT_2PI_LO SQRT_2_OVER_PI_F SQRT_HALF SQRT_HALF_F "
     "SQRT_HALF_HI SQRT_HALF_HI_F SQRT_HALF_LO SQRT_HALF_LO_F SQRT_PIO2 SQRT_PIO2_HI SQRT_PIO2_LO "
     "SQRT_TWO SQRT_TWO_F THIRD THIRD_F TRIG_PLOSS TRIG_PLOSS_F TWOTHIRD TWO_TO_126_F TWO_TO_23 "
     "TWO_TO_23_F TWO_TO_24_F TWO_TO_31_F TWO_TO_32_F TWO_TO_52 TWO_TO_53 TWO_TO_54 TWO_TO_M1022 "
     "TWO_TO_M126_F TWO_TO_M54 ZERO ZERO_F"},

    /* The language. */
    {"__CUDACC_", "__HIPCC_", "_ RTC__"},
    {"__nv_bfloat16", "__hip_bfloat16", "- 2"},
    {"nv_bfloat16", "__hip_bfloat16", "- 2"},
    {0},
};
