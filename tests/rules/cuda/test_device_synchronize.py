from support.porting import port_tree, write_tree

SOURCE = """
__global__ void leaf() {}
__global__ void root() {
  leaf<<<1, 1>>>();
  cudaDeviceSynchronize();
}
void deepen() { cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 8); }
int main() { root<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""


def test_reports_the_wait_that_nvcc_refuses_and_not_the_hosts(tmp_path, cuda13):
    write_tree(tmp_path, {"a.cu": SOURCE})
    assert "a.cu(4): error" in cuda13.nvcc("-dc", "a.cu", cwd=tmp_path).stdout
    found = [(one.code, one.line, one.fix) for one in port_tree(tmp_path).findings]
    assert found == [("cuda-device-side-wait", line, None) for line in (4, 6)]
