' Replies to Python's questions about a workbook's formulas, values and names. Nothing here changes a cell.
' A worksheet function can't rely on SpecialCells, CurrentArray or Precedents, so none is used.
Option Explicit
Option Private Module

' The reply, or a text that says why there is none. docs/server.md gives the form of both.
Public Function ReplyTo(ByVal question As Variant, ByVal book As Workbook) As Variant
    On Error GoTo Failed
    If book Is Nothing Then Err.Raise OUR_ERROR, , "These cells lie in two workbooks, and formulas are followed only in one. Move them together."
    Select Case question(0)
        Case "outline": ReplyTo = Array(SheetsOf(book), NamesOf(book), TablesOf(book))
        Case "formulas": ReplyTo = FormulasOf(book.Worksheets(question(1)))
        Case "values": ReplyTo = ValuesOf(question, book)
    End Select
    Exit Function
Failed:
    If Err.Number = ESC_PRESSED Then Err.Raise ESC_PRESSED
    ReplyTo = IIf(Err.Number = OUR_ERROR, "", "Excel couldn't read the workbook. ") & Err.Description
End Function

' The one workbook that all the ranges among these lie in, or Nothing if there is no such one.
Public Function WorkbookOf(ByVal given As Variant) As Workbook
    Dim i As Long, book As Workbook
    For i = 0 To UBound(given)
        If IsObject(given(i)) Then
            If book Is Nothing Then Set book = given(i).Worksheet.Parent
            If Not given(i).Worksheet.Parent Is book Then Exit Function
        End If
    Next i
    Set WorkbookOf = book
End Function

' A formula that waits its turn shows a function an empty cell.
Public Function AnyUncalculated(ByVal given As Variant) As Boolean
    Dim i As Long
    For i = 0 To UBound(given)
        If IsObject(given(i)) Then
            With given(i).Cells(given(i).Rows.Count, given(i).Columns.Count)
                If .HasFormula And IsEmpty(.Value2) Then AnyUncalculated = True
            End With
        End If
    Next i
End Function

Private Function SheetsOf(ByVal book As Workbook) As Variant
    Dim sheet As Worksheet, found As New Collection
    For Each sheet In book.Worksheets
        found.Add sheet.Name
    Next sheet
    SheetsOf = AsArray(found)
End Function

Private Function NamesOf(ByVal book As Workbook) As Variant
    Dim defined As Object, bang As Long, scope As String, found As New Collection
    For Each defined In book.Names
        ' A sheet's own name reads 'My sheet'!Price.
        bang = InStrRev(defined.Name, "!")
        scope = ""
        If bang > 0 Then scope = Left$(defined.Name, bang - 1)
        If Left$(scope, 1) = "'" Then scope = Replace(Mid$(scope, 2, Len(scope) - 2), "''", "'")
        found.Add Array(Mid$(defined.Name, bang + 1), scope, defined.RefersTo)
    Next defined
    NamesOf = AsArray(found)
End Function

Private Function TablesOf(ByVal book As Workbook) As Variant
    Dim sheet As Worksheet, table As ListObject, headers() As Variant, i As Long, found As New Collection
    For Each sheet In book.Worksheets
        For Each table In sheet.ListObjects
            ReDim headers(1 To table.ListColumns.Count)
            For i = 1 To table.ListColumns.Count
                headers(i) = table.ListColumns(i).Name
            Next i
            found.Add Array(table.Name, sheet.Name, table.Range.Address, headers, table.ShowHeaders, table.ShowTotals)
        Next table
    Next sheet
    TablesOf = AsArray(found)
End Function

Private Function FormulasOf(ByVal sheet As Worksheet) As Variant
    Dim used As Object, texts As Variant, spills As Boolean, plain As Boolean, found As New Collection
    Dim r As Long, c As Long, height As Long, breadth As Long, top As Long, leftmost As Long
    ' One more cell each way makes the texts an array, even on a sheet with one cell.
    Set used = sheet.UsedRange
    If used.CountLarge = 1 Then Set used = used.Resize(2, 2)
    If sheet.ProtectContents Then
        If Not IsFalse(used.FormulaHidden) Then Err.Raise OUR_ERROR, , "The sheet " & sheet.Name & " hides its formulas. Unprotect it, so that they can be followed."
    End If
    On Error Resume Next
    texts = used.Formula2
    On Error GoTo 0
    spills = Not IsEmpty(texts)
    If Not spills Then texts = used.Formula
    plain = IsFalse(used.HasArray)
    If spills Then plain = plain And IsFalse(used.HasSpill)
    top = used.Row - 2
    leftmost = used.Column - 2
    For r = 1 To UBound(texts, 1)
        For c = 1 To UBound(texts, 2)
            If Left$(texts(r, c), 1) = "=" Then
                height = 1
                breadth = 1
                If plain Then
                    found.Add Array(top + r, leftmost + c, 1, 1, texts(r, c), spills)
                ElseIf used.Cells(r, c).HasArray Then
                    found.Add FixedArray(used, texts, r, c)
                Else
                    If spills Then
                        If used.Cells(r, c).HasSpill Then
                            height = used.Cells(r, c).SpillingToRange.Rows.Count
                            breadth = used.Cells(r, c).SpillingToRange.Columns.Count
                        End If
                    End If
                    found.Add Array(top + r, leftmost + c, height, breadth, texts(r, c), spills)
                End If
            End If
        Next c
    Next r
    FormulasOf = AsArray(found)
End Function

' The Ctrl+Shift+Enter array that starts at this cell. Each of its cells repeats the text, which is then struck out.
Private Function FixedArray(ByVal used As Range, ByRef texts As Variant, ByVal r As Long, ByVal c As Long) As Variant
    Dim bottom As Long, last As Long, down As Long, across As Long, formula As String
    formula = texts(r, c)
    For bottom = r To UBound(texts, 1) - 1
        If texts(bottom + 1, c) <> formula Or Not used.Cells(bottom + 1, c).HasArray Then Exit For
    Next bottom
    For last = c To UBound(texts, 2) - 1
        If texts(r, last + 1) <> formula Or Not used.Cells(r, last + 1).HasArray Then Exit For
    Next last
    For down = r To bottom
        For across = c To last
            If texts(down, across) = formula Then texts(down, across) = ""
        Next across
    Next down
    FixedArray = Array(used.Row + r - 2, used.Column + c - 2, bottom - r + 1, last - c + 1, formula, True)
End Function

Private Function ValuesOf(ByVal question As Variant, ByVal book As Workbook) As Variant
    Dim blocks() As Variant, i As Long
    ReDim blocks(1 To UBound(question) \ 2)
    For i = 1 To UBound(blocks)
        blocks(i) = Packed(book.Worksheets(question(2 * i - 1)).Range(question(2 * i)))
    Next i
    ValuesOf = blocks
End Function

' A range's property is Null where its cells differ.
Private Function IsFalse(ByVal setting As Variant) As Boolean
    If Not IsNull(setting) Then IsFalse = Not setting
End Function

Private Function AsArray(ByVal items As Collection) As Variant
    Dim elements() As Variant, item As Variant, i As Long
    AsArray = Array()
    If items.Count = 0 Then Exit Function
    ReDim elements(1 To items.Count)
    For Each item In items
        i = i + 1
        elements(i) = item
    Next item
    AsArray = elements
End Function
