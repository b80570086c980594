! The OpenACC 3.3 runtime library, for fixed and free form at any line
! length: no statement here is continued.
!
! Each standard name is generic over one of pragmalift's own, because
! libgomp exports the standard names too. Arguments travel in C
! descriptors, so that any type, rank and integer kind will do.

      integer(4), parameter :: openacc_version = 202211
      integer(4), parameter :: acc_device_kind = 4
      integer(4), parameter :: acc_device_property_kind = 4
      integer(4), parameter :: acc_device_property = 4
      integer(4), parameter :: acc_handle_kind = 4

      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_not_host = 3
      integer(4), parameter :: acc_device_nvidia = 4
      integer(4), parameter :: acc_device_radeon = 5
      integer(4), parameter :: acc_device_current = 10
      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539
      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3

      abstract interface
      subroutine pl_0() bind(c)
      end subroutine
      subroutine pl_1(a) bind(c)
        type(*), dimension(..) :: a
      end subroutine
      subroutine pl_2(a, b) bind(c)
        type(*), dimension(..) :: a, b
      end subroutine
      subroutine pl_3(a, b, c) bind(c)
        type(*), dimension(..) :: a, b, c
      end subroutine
      function pl_get_0() bind(c)
        integer(4) :: pl_get_0
      end function
      function pl_get_1(dev_type) bind(c)
        type(*), dimension(..) :: dev_type
        integer(4) :: pl_get_1
      end function
      function pl_test_0() bind(c)
        logical(4) :: pl_test_0
      end function
      function pl_test_1(a) bind(c)
        type(*), dimension(..) :: a
        logical(4) :: pl_test_1
      end function
      function pl_test_2(a, b) bind(c)
        type(*), dimension(..) :: a, b
        logical(4) :: pl_test_2
      end function
      subroutine pl_on_type(dev_type) bind(c)
        type(*), dimension(..) :: dev_type
      end subroutine
      subroutine pl_on_device(dev_num, dev_type) bind(c)
        type(*), dimension(..) :: dev_num, dev_type
      end subroutine
      subroutine pl_data(data_arg, bytes) bind(c)
        type(*), dimension(..), target :: data_arg
        type(*), dimension(..), optional :: bytes
      end subroutine
      subroutine pl_data_async(data_arg, bytes, async_arg) bind(c)
        type(*), dimension(..), target, asynchronous :: data_arg
        type(*), dimension(..), optional :: bytes, async_arg
      end subroutine
      end interface

! Devices

      procedure(pl_get_1), bind(c) :: pl_f_get_num_devices
      interface acc_get_num_devices
        procedure pl_f_get_num_devices
      end interface
      procedure(pl_get_0), bind(c) :: pl_acc_get_device_type
      interface acc_get_device_type
        procedure pl_acc_get_device_type
      end interface
      procedure(pl_get_1), bind(c) :: pl_f_get_device_num
      interface acc_get_device_num
        procedure pl_f_get_device_num
      end interface
      procedure(pl_on_type), bind(c) :: pl_f_set_device_type
      interface acc_set_device_type
        procedure pl_f_set_device_type
      end interface
      procedure(pl_on_type), bind(c) :: pl_f_init
      interface acc_init
        procedure pl_f_init
      end interface
      procedure(pl_on_type), bind(c) :: pl_f_shutdown
      interface acc_shutdown
        procedure pl_f_shutdown
      end interface
      procedure(pl_on_device), bind(c) :: pl_f_set_device_num
      interface acc_set_device_num
        procedure pl_f_set_device_num
      end interface
      procedure(pl_on_device), bind(c) :: pl_f_init_device
      interface acc_init_device
        procedure pl_f_init_device
      end interface
      procedure(pl_on_device), bind(c) :: pl_f_shutdown_device
      interface acc_shutdown_device
        procedure pl_f_shutdown_device
      end interface
      procedure(pl_test_1), bind(c) :: pl_f_on_device
      interface acc_on_device
        procedure pl_f_on_device
      end interface

      interface acc_get_property
      function pl_f_get_property(dev_num, dev_type, property) bind(c)
        use iso_c_binding
        type(*), dimension(..) :: dev_num, dev_type, property
        integer(c_size_t) :: pl_f_get_property
      end function
      end interface

      interface acc_get_property_string
      subroutine pl_f_get_property_string(num, type, key, text) bind(c)
        type(*), dimension(..) :: num, type, key
        character(*), intent(out) :: text
      end subroutine
      end interface

! Queues

      procedure(pl_test_1), bind(c) :: pl_f_async_test
      interface acc_async_test
        procedure pl_f_async_test
      end interface
      procedure(pl_test_2), bind(c) :: pl_f_async_test_device
      interface acc_async_test_device
        procedure pl_f_async_test_device
      end interface
      procedure(pl_test_0), bind(c) :: pl_acc_async_test_all
      interface acc_async_test_all
        procedure pl_acc_async_test_all
      end interface
      procedure(pl_test_1), bind(c) :: pl_f_async_test_all_device
      interface acc_async_test_all_device
        procedure pl_f_async_test_all_device
      end interface
      procedure(pl_1), bind(c) :: pl_f_wait
      interface acc_wait
        procedure pl_f_wait
      end interface
      interface acc_async_wait
        procedure pl_f_wait
      end interface
      procedure(pl_0), bind(c) :: pl_acc_wait_all
      interface acc_wait_all
        procedure pl_acc_wait_all
      end interface
      interface acc_async_wait_all
        procedure pl_acc_wait_all
      end interface
      procedure(pl_2), bind(c) :: pl_f_wait_device
      interface acc_wait_device
        procedure pl_f_wait_device
      end interface
      procedure(pl_2), bind(c) :: pl_f_wait_async
      interface acc_wait_async
        procedure pl_f_wait_async
      end interface
      procedure(pl_3), bind(c) :: pl_f_wait_device_async
      interface acc_wait_device_async
        procedure pl_f_wait_device_async
      end interface
      procedure(pl_1), bind(c) :: pl_f_wait_all_device
      interface acc_wait_all_device
        procedure pl_f_wait_all_device
      end interface
      procedure(pl_1), bind(c) :: pl_f_wait_all_async
      interface acc_wait_all_async
        procedure pl_f_wait_all_async
      end interface
      procedure(pl_2), bind(c) :: pl_f_wait_all_device_async
      interface acc_wait_all_device_async
        procedure pl_f_wait_all_device_async
      end interface
      procedure(pl_1), bind(c) :: pl_f_set_default_async
      interface acc_set_default_async
        procedure pl_f_set_default_async
      end interface
      procedure(pl_get_0), bind(c) :: pl_acc_get_default_async
      interface acc_get_default_async
        procedure pl_acc_get_default_async
      end interface

      interface acc_wait_any
      function pl_f_wait_any(count, wait_arg, dev_num) bind(c)
        type(*), dimension(..) :: count
        integer(4), intent(in) :: wait_arg(*)
        type(*), dimension(..), optional :: dev_num
        integer(4) :: pl_f_wait_any
      end function
      end interface

      interface acc_wait_any_device
        procedure pl_f_wait_any
      end interface

      interface acc_get_cuda_stream
      function pl_f_get_cuda_stream(async_arg) bind(c)
        use iso_c_binding
        type(*), dimension(..) :: async_arg
        integer(c_intptr_t) :: pl_f_get_cuda_stream
      end function
      end interface

      interface acc_set_cuda_stream
      subroutine pl_f_set_cuda_stream(async_arg, stream) bind(c)
        type(*), dimension(..) :: async_arg, stream
      end subroutine
      end interface

! Data

      procedure(pl_data), bind(c) :: pl_f_copyin
      interface acc_copyin
        procedure pl_f_copyin
      end interface
      interface acc_pcopyin
        procedure pl_f_copyin
      end interface
      interface acc_present_or_copyin
        procedure pl_f_copyin
      end interface
      procedure(pl_data), bind(c) :: pl_f_create
      interface acc_create
        procedure pl_f_create
      end interface
      interface acc_pcreate
        procedure pl_f_create
      end interface
      interface acc_present_or_create
        procedure pl_f_create
      end interface
      procedure(pl_data), bind(c) :: pl_f_copyout
      interface acc_copyout
        procedure pl_f_copyout
      end interface
      procedure(pl_data), bind(c) :: pl_f_copyout_finalize
      interface acc_copyout_finalize
        procedure pl_f_copyout_finalize
      end interface
      procedure(pl_data), bind(c) :: pl_f_delete
      interface acc_delete
        procedure pl_f_delete
      end interface
      procedure(pl_data), bind(c) :: pl_f_delete_finalize
      interface acc_delete_finalize
        procedure pl_f_delete_finalize
      end interface
      procedure(pl_data), bind(c) :: pl_f_update_device
      interface acc_update_device
        procedure pl_f_update_device
      end interface
      procedure(pl_data), bind(c) :: pl_f_update_self
      interface acc_update_self
        procedure pl_f_update_self
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_copyin_async
      interface acc_copyin_async
        procedure pl_f_copyin_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_create_async
      interface acc_create_async
        procedure pl_f_create_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_copyout_async
      interface acc_copyout_async
        procedure pl_f_copyout_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_copyout_finalize_async
      interface acc_copyout_finalize_async
        procedure pl_f_copyout_finalize_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_delete_async
      interface acc_delete_async
        procedure pl_f_delete_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_delete_finalize_async
      interface acc_delete_finalize_async
        procedure pl_f_delete_finalize_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_update_device_async
      interface acc_update_device_async
        procedure pl_f_update_device_async
      end interface
      procedure(pl_data_async), bind(c) :: pl_f_update_self_async
      interface acc_update_self_async
        procedure pl_f_update_self_async
      end interface

      interface acc_is_present
      function pl_f_is_present(data_arg, bytes) bind(c)
        type(*), dimension(..) :: data_arg
        type(*), dimension(..), optional :: bytes
        logical(4) :: pl_f_is_present
      end function
      end interface

      interface acc_deviceptr
      function pl_f_deviceptr(data_arg) bind(c)
        use iso_c_binding
        type(*), dimension(..), target :: data_arg
        type(c_ptr) :: pl_f_deviceptr
      end function
      end interface

      interface acc_hostptr
      function pl_acc_hostptr(data_dev) bind(c)
        use iso_c_binding
        type(c_ptr), value :: data_dev
        type(c_ptr) :: pl_acc_hostptr
      end function
      end interface

! Device memory

      interface acc_malloc
      function pl_f_malloc(bytes) bind(c)
        use iso_c_binding
        type(*), dimension(..) :: bytes
        type(c_ptr) :: pl_f_malloc
      end function
      end interface

      interface acc_free
      subroutine pl_acc_free(data_dev) bind(c)
        use iso_c_binding
        type(c_ptr), value :: data_dev
      end subroutine
      end interface

      interface acc_map_data
      subroutine pl_f_map_data(data_arg, data_dev, bytes) bind(c)
        use iso_c_binding
        type(*), dimension(..), target :: data_arg, bytes
        type(c_ptr), value :: data_dev
      end subroutine
      end interface

      interface acc_unmap_data
      subroutine pl_f_unmap_data(data_arg) bind(c)
        type(*), dimension(..) :: data_arg
      end subroutine
      end interface

      interface acc_memcpy_to_device
      subroutine pl_f_memcpy_to_device(to, from, bytes, queue) bind(c)
        use iso_c_binding
        type(c_ptr), value :: to
        type(*), dimension(..) :: from, bytes
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface

      interface acc_memcpy_to_device_async
        procedure pl_f_memcpy_to_device
      end interface

      interface acc_memcpy_from_device
      subroutine pl_f_memcpy_from_device(to, from, bytes, queue) bind(c)
        use iso_c_binding
        type(*), dimension(..), target, asynchronous :: to
        type(c_ptr), value :: from
        type(*), dimension(..) :: bytes
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface

      interface acc_memcpy_from_device_async
        procedure pl_f_memcpy_from_device
      end interface

      interface acc_memcpy_device
      subroutine pl_f_memcpy_device(to, from, bytes, queue) bind(c)
        use iso_c_binding
        type(c_ptr), value :: to, from
        type(*), dimension(..) :: bytes
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface

      interface acc_memcpy_device_async
        procedure pl_f_memcpy_device
      end interface

      interface acc_memcpy_d2d
      subroutine pl_f_memcpy_d2d(to, from, bytes, d1, d2, queue) bind(c)
        type(*), dimension(..) :: to, from, bytes
        type(*), dimension(..) :: d1, d2
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface

      interface acc_memcpy_d2d_async
        procedure pl_f_memcpy_d2d
      end interface
