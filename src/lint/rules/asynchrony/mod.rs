//! Rules on operations that complete later.

mod access_before_grid_wait;
mod early_tensor_release;
mod mbarrier_byte_count;
mod missing_bulk_wait;
mod missing_copy_wait;
mod missing_mbarrier_wait;
mod missing_proxy_fence;
mod missing_tensor_wait;
mod missing_wgmma_fence;
mod missing_wgmma_wait;
mod pending;
mod pending_tensor_load;
mod tensor_memory_leak;
mod unallocated_tensor_memory;
mod uninitialized_mbarrier;
mod wrong_group_kind;

pub const RULES: &[&crate::lint::Rule] = &[
    &missing_copy_wait::RULE,
    &missing_bulk_wait::RULE,
    &wrong_group_kind::RULE,
    &missing_mbarrier_wait::RULE,
    &missing_wgmma_wait::RULE,
    &missing_wgmma_fence::RULE,
    &missing_proxy_fence::RULE,
    &uninitialized_mbarrier::RULE,
    &mbarrier_byte_count::RULE,
    &tensor_memory_leak::RULE,
    &unallocated_tensor_memory::RULE,
    &missing_tensor_wait::RULE,
    &early_tensor_release::RULE,
    &pending_tensor_load::RULE,
    &access_before_grid_wait::RULE,
];
