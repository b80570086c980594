! The OpenACC 3.3 runtime library, for fixed and free form at any line
! length: no statement here is continued.
!
! Each standard name is generic over one of pragmalift's own, because
! libgomp exports the standard names too. Arguments travel in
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

! Devices

      interface acc_get_num_devices
      function pl_f_get_num_devices(dev_type)
        type(*), dimension(..) :: dev_type
        integer(4) :: pl_f_get_num_devices
      end function
      end interface
      interface acc_get_device_type
      function pl_acc_get_device_type() bind(c)
        integer(4) :: pl_acc_get_device_type
      end function
      end interface
      interface acc_get_device_num
      function pl_f_get_device_num(dev_type)
        type(*), dimension(..) :: dev_type
        integer(4) :: pl_f_get_device_num
      end function
      end interface
      interface acc_set_device_type
      subroutine pl_f_set_device_type(dev_type)
        type(*), dimension(..) :: dev_type
      end subroutine
      end interface
      interface acc_init
      subroutine pl_f_init(dev_type)
        type(*), dimension(..) :: dev_type
      end subroutine
      end interface
      interface acc_shutdown
      subroutine pl_f_shutdown(dev_type)
        type(*), dimension(..) :: dev_type
      end subroutine
      end interface
      interface acc_set_device_num
      subroutine pl_f_set_device_num(dev_num, dev_type)
        type(*), dimension(..) :: dev_num, dev_type
      end subroutine
      end interface
      interface acc_init_device
      subroutine pl_f_init_device(dev_num, dev_type)
        type(*), dimension(..) :: dev_num, dev_type
      end subroutine
      end interface
      interface acc_shutdown_device
      subroutine pl_f_shutdown_device(dev_num, dev_type)
        type(*), dimension(..) :: dev_num, dev_type
      end subroutine
      end interface
      interface acc_on_device
      function pl_f_on_device(a)
        type(*), dimension(..) :: a
        logical(4) :: pl_f_on_device
      end function
      end interface
      interface acc_get_property
      function pl_f_get_property(dev_num, dev_type, property)
        use iso_c_binding
        type(*), dimension(..) :: dev_num, dev_type, property
        integer(c_size_t) :: pl_f_get_property
      end function
      end interface
      interface acc_get_property_string
      subroutine pl_f_get_property_string(num, type, key, text)
        type(*), dimension(..) :: num, type, key
        character(*), intent(out) :: text
      end subroutine
      end interface

! Queues

      interface acc_async_test
      function pl_f_async_test(a)
        type(*), dimension(..) :: a
        logical(4) :: pl_f_async_test
      end function
      end interface
      interface acc_async_test_device
      function pl_f_async_test_device(a, b)
        type(*), dimension(..) :: a, b
        logical(4) :: pl_f_async_test_device
      end function
      end interface
      interface acc_async_test_all
      function pl_f_async_test_all()
        logical(4) :: pl_f_async_test_all
      end function
      end interface
      interface acc_async_test_all_device
      function pl_f_async_test_all_device(a)
        type(*), dimension(..) :: a
        logical(4) :: pl_f_async_test_all_device
      end function
      end interface
      interface acc_wait
      subroutine pl_f_wait(a)
        type(*), dimension(..) :: a
      end subroutine
      end interface
      interface acc_async_wait
        procedure pl_f_wait
      end interface
      interface acc_wait_all
      subroutine pl_acc_wait_all() bind(c)
      end subroutine
      end interface
      interface acc_async_wait_all
        procedure pl_acc_wait_all
      end interface
      interface acc_wait_device
      subroutine pl_f_wait_device(a, b)
        type(*), dimension(..) :: a, b
      end subroutine
      end interface
      interface acc_wait_async
      subroutine pl_f_wait_async(a, b)
        type(*), dimension(..) :: a, b
      end subroutine
      end interface
      interface acc_wait_device_async
      subroutine pl_f_wait_device_async(a, b, c)
        type(*), dimension(..) :: a, b, c
      end subroutine
      end interface
      interface acc_wait_all_device
      subroutine pl_f_wait_all_device(a)
        type(*), dimension(..) :: a
      end subroutine
      end interface
      interface acc_wait_all_async
      subroutine pl_f_wait_all_async(a)
        type(*), dimension(..) :: a
      end subroutine
      end interface
      interface acc_wait_all_device_async
      subroutine pl_f_wait_all_device_async(a, b)
        type(*), dimension(..) :: a, b
      end subroutine
      end interface
      interface acc_set_default_async
      subroutine pl_f_set_default_async(a)
        type(*), dimension(..) :: a
      end subroutine
      end interface
      interface acc_get_default_async
      function pl_acc_get_default_async() bind(c)
        integer(4) :: pl_acc_get_default_async
      end function
      end interface
      interface acc_wait_any
      function pl_f_wait_any(count, wait_arg, dev_num)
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
      function pl_f_get_cuda_stream(async)
        use iso_c_binding
        type(*), dimension(..) :: async
        integer(c_intptr_t) :: pl_f_get_cuda_stream
      end function
      end interface
      interface acc_set_cuda_stream
      subroutine pl_f_set_cuda_stream(async, stream)
        type(*), dimension(..) :: async, stream
      end subroutine
      end interface

! Data

! The translator replaces each call of these with a directive.
      external acc_attach, acc_attach_async, acc_detach
      external acc_detach_async, acc_detach_finalize
      external acc_detach_finalize_async
      interface acc_copyin
      subroutine pl_f_copyin(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_pcopyin
        procedure pl_f_copyin
      end interface
      interface acc_present_or_copyin
        procedure pl_f_copyin
      end interface
      interface acc_create
      subroutine pl_f_create(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_pcreate
        procedure pl_f_create
      end interface
      interface acc_present_or_create
        procedure pl_f_create
      end interface
      interface acc_copyout
      subroutine pl_f_copyout(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_copyout_finalize
      subroutine pl_f_copyout_finalize(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_delete
      subroutine pl_f_delete(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_delete_finalize
      subroutine pl_f_delete_finalize(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_update_device
      subroutine pl_f_update_device(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_update_self
      subroutine pl_f_update_self(a, len)
        type(*), dimension(..), target :: a
        type(*), dimension(..), optional :: len
      end subroutine
      end interface
      interface acc_copyin_async
      subroutine pl_f_copyin_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_create_async
      subroutine pl_f_create_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_copyout_async
      subroutine pl_f_copyout_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_copyout_finalize_async
      subroutine pl_f_copyout_finalize_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_delete_async
      subroutine pl_f_delete_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_delete_finalize_async
      subroutine pl_f_delete_finalize_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_update_device_async
      subroutine pl_f_update_device_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_update_self_async
      subroutine pl_f_update_self_async(a, len, async)
        type(*), dimension(..), target, asynchronous :: a
        type(*), dimension(..), optional :: len, async
      end subroutine
      end interface
      interface acc_is_present
      function pl_f_is_present(a, len)
        type(*), dimension(..) :: a
        type(*), dimension(..), optional :: len
        logical(4) :: pl_f_is_present
      end function
      end interface
      interface acc_deviceptr
      function pl_f_deviceptr(a)
        use iso_c_binding
        type(*), dimension(..), target :: a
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
      function pl_f_malloc(len)
        use iso_c_binding
        type(*), dimension(..) :: len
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
      subroutine pl_f_map_data(a, data_dev, len)
        use iso_c_binding
        type(*), dimension(..), target :: a, len
        type(c_ptr), value :: data_dev
      end subroutine
      end interface
      interface acc_unmap_data
      subroutine pl_f_unmap_data(a)
        type(*), dimension(..) :: a
      end subroutine
      end interface
      interface acc_memcpy_to_device
      subroutine pl_f_memcpy_to_device(to, from, len, queue)
        use iso_c_binding
        type(c_ptr), value :: to
        type(*), dimension(..) :: from, len
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface
      interface acc_memcpy_to_device_async
        procedure pl_f_memcpy_to_device
      end interface
      interface acc_memcpy_from_device
      subroutine pl_f_memcpy_from_device(to, from, len, queue)
        use iso_c_binding
        type(*), dimension(..), target, asynchronous :: to
        type(c_ptr), value :: from
        type(*), dimension(..) :: len
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface
      interface acc_memcpy_from_device_async
        procedure pl_f_memcpy_from_device
      end interface
      interface acc_memcpy_device
      subroutine pl_f_memcpy_device(to, from, len, queue)
        use iso_c_binding
        type(c_ptr), value :: to, from
        type(*), dimension(..) :: len
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface
      interface acc_memcpy_device_async
        procedure pl_f_memcpy_device
      end interface
      interface acc_memcpy_d2d
      subroutine pl_f_memcpy_d2d(to, from, len, d1, d2, queue)
        type(*), dimension(..) :: to, from, len
        type(*), dimension(..) :: d1, d2
        type(*), dimension(..), optional :: queue
      end subroutine
      end interface
      interface acc_memcpy_d2d_async
        procedure pl_f_memcpy_d2d
      end interface
