' Cells on their way to Python and back.
Option Explicit
Option Private Module

' The message of the last call that never reached Python.
Public LastFailure As String
' Whether a fit was made or read since the last look for unknown handles.
Public UsedFits As Boolean

' The body of every worksheet function.
Public Function Answer(ByVal functionName As String, ByVal spillsTable As Boolean, ByVal slow As Boolean, ByVal readsWorkbook As Boolean, ByVal usesCell As Boolean, ByVal given As Variant) As Variant
    Dim arguments() As Variant, reply As Variant, i As Long, code As Long, book As Workbook
    On Error GoTo Failed
    ReDim arguments(0 To UBound(given) + 1)
    If readsWorkbook Then
        ' Excel calls again once the arguments are calculated.
        If AnyUncalculated(given) Then Exit Function
        Set book = WorkbookOf(given)
    End If
    arguments(0) = CallingCells(usesCell)
    For i = 0 To UBound(given)
        If Not IsMissing(given(i)) Then arguments(i + 1) = Packed(given(i))
    Next i
    If slow Then
        UsedFits = True
        reply = AskAndWait(functionName, arguments, book)
    Else
        reply = Ask(functionName, arguments)
    End If
    MakeErrors reply
    Answer = reply
    Exit Function
Failed:
    LastFailure = IIf(Err.Number = ESC_PRESSED, "Cancelled.", Err.Description)
    code = IIf(Err.Number = ESC_PRESSED, xlErrNA, xlErrValue)
    If spillsTable Then
        Answer = Array(CVErr(code), Left$(LastFailure, 255))
    Else
        Answer = CVErr(code)
    End If
End Function

' Python sends a number as a Double, and an error as a Long. One cell comes bare, and one row in one dimension.
Private Sub MakeErrors(ByRef reply As Variant)
    Dim r As Long, c As Long
    If Not IsArray(reply) Then
        If VarType(reply) = vbLong Then reply = CVErr(reply)
    ElseIf HasRows(reply) Then
        For c = 0 To UBound(reply, 2)
            For r = 0 To UBound(reply, 1)
                If VarType(reply(r, c)) = vbLong Then reply(r, c) = CVErr(reply(r, c))
            Next r
        Next c
    Else
        For c = 0 To UBound(reply)
            If VarType(reply(c)) = vbLong Then reply(c) = CVErr(reply(c))
        Next c
    End If
End Sub

Private Function HasRows(ByRef values As Variant) As Boolean
    On Error Resume Next
    HasRows = UBound(values, 2) >= 0
End Function

' Array(values), or for a range Array(values, sheet, row, column). Value2 gives dates as numbers.
Public Function Packed(ByVal argument As Variant) As Variant
    Dim block As Range
    If IsObject(argument) Then
        If argument.Areas.Count > 1 Then Err.Raise OUR_ERROR, , "The range " & argument.Address(False, False) & " has several parts. Use one block of cells."
        Set block = UsedPart(argument)
        Packed = Array(block.Value2, block.Worksheet.Name, block.Row, block.Column)
    Else
        Packed = Array(argument)
    End If
End Function

' Whole columns and whole rows end where the sheet's contents do.
Private Function UsedPart(ByVal block As Range) As Range
    Dim height As Long, breadth As Long
    height = block.Rows.Count
    breadth = block.Columns.Count
    With block.Worksheet
        If height = .Rows.Count Then height = .UsedRange.Row + .UsedRange.Rows.Count - 1
        If breadth = .Columns.Count Then breadth = .UsedRange.Column + .UsedRange.Columns.Count - 1
    End With
    Set UsedPart = block.Resize(height, breadth)
End Function

' The formula's own cell, and the size of its Ctrl+Shift+Enter array, whose spare cells Python fills with "".
' A function that depends on its cell gets the formula's text in place of that size.
Private Function CallingCells(ByVal usesCell As Boolean) As Variant
    If TypeName(Application.Caller) <> "Range" Then Exit Function
    With Application.Caller
        If usesCell Then
            CallingCells = Array(.Worksheet.Name, .Row, .Column, FormulaOf(.Cells(1, 1)))
        ElseIf .HasArray Then
            CallingCells = Array(.Worksheet.Name, .Row, .Column, .Rows.Count, .Columns.Count)
        Else
            CallingCells = Array(.Worksheet.Name, .Row, .Column)
        End If
    End With
End Function

' A protected sheet may hide it.
Private Function FormulaOf(ByVal cell As Range) As String
    On Error Resume Next
    FormulaOf = cell.Formula
End Function

' Writes a value, or a two-dimensional array of them, so that no text becomes a number or a formula.
Public Sub WriteValues(ByVal target As Range, ByVal values As Variant)
    Dim r As Long, c As Long
    If IsArray(values) Then
        For r = LBound(values, 1) To UBound(values, 1)
            For c = LBound(values, 2) To UBound(values, 2)
                values(r, c) = Literal(values(r, c))
            Next c
        Next r
        target.Value2 = values
    Else
        target.Value2 = Literal(values)
    End If
End Sub

Private Function Literal(ByVal value As Variant) As Variant
    If VarType(value) <> vbString Then
        Literal = value
    ElseIf value <> "" Then
        Literal = "'" & value
    End If
End Function
