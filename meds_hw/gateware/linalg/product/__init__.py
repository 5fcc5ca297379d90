"""Matrix products on a systolic array, at two multiplications per DSP.

`array.ProductArray` multiplies strips of a matrix that lives elsewhere by a matrix that it holds.
`stage.RightProduct` adds the buffers that make a pipeline stage of it.
"""
