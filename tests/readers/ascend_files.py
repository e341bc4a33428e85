"""Small Ascend files, laid out as the tools write them."""

import json

EPOCH_US = 1_760_000_000_000_000
HEADER = (
    "Device_id,Model Name,Model ID,Task ID,Stream ID,Infer ID,Op Name,OP Type,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Dim,Input Shapes,Input Data Types,aicore_time(us),aic_total_cycles,"
    "aic_mac_ratio,aic_scalar_ratio,aic_mte2_ratio,aiv_time(us),aiv_total_cycles,aiv_vec_ratio,aiv_scalar_ratio,"
    "aiv_mte2_ratio,cube_utilization(%)"
)
CUBE = "9.5,17100,0.25,0.1,0.9,0.0,0,0.0,0.0,0.0,95.5"
VECTOR = "0.0,0,0.0,0.0,0.0,1.5,2700,0.7,0.2,0.4,0"
NO_COUNTERS = ",".join(["N/A"] * 11)


def task(name, start, duration, *, core="AI_CORE", counters=CUBE, infer=1, device=0, model="net", shapes="8,16;"):
    instant = f"{EPOCH_US + int(start)}.{round(start % 1 * 1000):03}\t"
    return (
        f"{device},{model},1,7,2,{infer},{name},{name.rstrip('0123456789')},{core},{instant},{duration},0,8,"
        f'"""{shapes}""",FLOAT16;DT_INT32,{counters}'
    )


def inference(infer, **options):
    """17.578 us long, with 16.5 us of compute."""
    start, options = 100 * infer, {"infer": infer, **options}
    return [
        task("MatMul1", start, 10.5, **options),
        task("AllReduce", start + 1, 12, core="HCCL", counters=NO_COUNTERS, **options),
        task("Relu1", start + 10.578, 2, core="AI_VECTOR_CORE", counters=VECTOR, **options),
        task("Cast1", start + 13.578, 4, core="AI_CPU", counters=NO_COUNTERS, **options),
    ]


def lines(*rows):
    return "".join(f"{row}\n" for row in rows).encode()


def op_summary(*rows):
    return lines(HEADER, *rows)


def timeline():
    def span(name, pid, start, duration, **args):
        return {
            "name": name,
            "ph": "X",
            "pid": pid,
            "tid": 2,
            "ts": f"{EPOCH_US + start}.125",
            "dur": duration,
            "args": args,
        }

    tracks = {1: "Ascend Hardware", 2: "CANN", 3: "Overlap Analysis", 4: "AI Core Freq"}
    events = [{"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}} for pid, name in tracks.items()]
    events += [
        span("ProfilerStep#5", 9, 0, 10),
        span("ProfilerStep#6", 9, 10, 90),
        span("launch", 2, 1, 1, connection_id=1),
        span("launch", 2, 11, 1, connection_id=2),
        span("aclnnMul_MulAiCore_Mul", 1, 20, 5.0, connection_id=1, **{"Task Type": "AI_CORE"}),
        span("aclnnMul_MulAiCore_Mul", 1, 30, 5.0, connection_id=2, **{"Task Type": "Other"}),
        span("MEMCPY_ASYNC", 1, 40, 50.0, **{"Task Type": "Other"}),
        span("Computing", 3, 20, 5.0),
        {"name": "AI Core Freq", "ph": "C", "pid": 4, "ts": str(EPOCH_US), "args": {"MHz": 1800}},
    ]
    return json.dumps(events).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


FILES = {
    "op_summary.csv": op_summary(*inference(1), *inference(2)),
    "kernel_details.csv": lines(
        "Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim",
        f"50,trans_TransData_0,N/A,N/A,{EPOCH_US}.320\t,5.5,0,0",
        f"51,trans_TransData_0,N/A,N/A,{EPOCH_US + 20}.320\t,5.5,14.5,0",
    ),
    "task_time.csv": lines(
        "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us),task_stop(us)",
        f"0,N/A,PROFILING_ENABLE,0,2,0.02,{EPOCH_US}.595\t,{EPOCH_US}.615\t",
        f"0,Add,KERNEL_AICORE,1,0,18.5,{EPOCH_US + 9}.000\t,{EPOCH_US + 27}.500\t",
    ),
    "op_statistic.csv": lines(
        "Model Name,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)",
        "net,MatMul,AI Core,2,21,10.5,10.5,10.5,63.6",
        "net,Cast,AI CPU,2,8,4,4,4,24.3",
        "net,Relu,AI_VECTOR_CORE,2,4,2,2,2,12.1",
    ),
    "api_statistic.csv": lines(
        "Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance",
        "host,acl,aclmdlExecute,90.5,2,45.25,40,50.5,1",
        "host,acl,aclrtSetDevice,178000000000,1,178000000000,178000000000,178000000000,0",
    ),
    "npu_mem.csv": lines(
        "Device_id,event,ddr(KB),hbm(KB),memory(KB),timestamp(us)",
        f"0,APP,0,,64,{EPOCH_US + 105}.000\t",
        f"0,Device,0,,512,{EPOCH_US + 105}.000\t",
    ),
    "msprof.json": timeline(),
    "OpBasicInfo.csv": lines(
        "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq,",
        "my_kernel,mix,110,2,4,0,NA,1800,1800,",
    ),
    "PipeUtilization.csv": lines(
        "block_id,sub_block_id,aic_time(us),aic_cube_time(us),aic_cube_ratio,aic_cube_fops,aiv_time(us),"
        "aiv_scalar_time(us),aiv_scalar_ratio,",
        "0,cube0,100,60,0.545,1000,NA,NA,NA,",
        "0,vector0,NA,NA,NA,NA,10,9,0.082,",
        "1,cube0,100,40,0.364,1000,NA,NA,NA,",
    ),
}
COMPANIONS = {
    "fusion_op.csv": lines("Model Name,Model ID,Fusion Op,Original Ops", "net,1,MatMul1,fc/MatMul;fc/Add"),
    "hbm.csv": lines("Metric,Read(MB/s),Write(MB/s)", "Average,120.5,30", "0,241,60"),
    "step_trace.csv": lines(
        "Iteration ID,FP Start(us),Iteration End(us),Iteration Time(us),Model ID",
        f"1,N/A,{EPOCH_US + 119}.000,20,1",
        f"2,N/A,{EPOCH_US + 219}.000,20,1",
    ),
}
