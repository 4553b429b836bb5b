// Compiled with -G, this gives the benchmarks a debug build: many small functions and much DWARF.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

template <typename Key> __global__ void sort_and_scan(Key *keys) {
    using Sort = cub::BlockRadixSort<Key, 128, 4>;
    using Scan = cub::BlockScan<Key, 128>;
    __shared__ typename Sort::TempStorage sorting;
    __shared__ typename Scan::TempStorage scanning;
    Key own[4];
    for (int i = 0; i < 4; i++) own[i] = keys[4 * threadIdx.x + i];
    Sort(sorting).Sort(own);
    Scan(scanning).InclusiveSum(own, own);
    for (int i = 0; i < 4; i++) keys[4 * threadIdx.x + i] = own[i];
}

template __global__ void sort_and_scan(int *);
template __global__ void sort_and_scan(float *);
template __global__ void sort_and_scan(long long *);
